package integration

import (
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const packagedLog = "/var/log/caddy-robots/access.log"

func TestPackageTakesASiteFromOneFile(t *testing.T) {
	t.Parallel()
	r, site, o, wiki := installDeb(t), newEndpoint(t), newOrigin(t, noPrivate), newOrigin(t, "")
	r.setDefaults(o.addr, site.addr)
	service := r.startService()

	_, example, _ := strings.Cut(contentOf(t, r.dir+packagedSites+"/example.caddy"), "#\n")
	example = regexp.MustCompile(`(?m)^# `).ReplaceAllString(example, "")
	writeFile(t, r.dir+packagedSites+"/wiki.caddy", strings.Replace(example, "127.0.0.1:8080", wiki.addr, 1))
	writeFile(t, r.dir+packagedSites+"/wiki.caddy.bak", "an editor's copy")
	check := func() {
		site.get(googlebot, "/wiki/Special:Random", "Host", "wiki.example.com").is(http.StatusForbidden)
		site.get(googlebot, "/private/", "Host", "wiki.example.com").equals(stripped)
		site.get(googlebot, "/wiki/Special:Random", "Host", "example.com").equals(stripped)
		checkEnforces(site)
	}
	awaitReload := site.watchShutdown()
	r.reloadService()
	awaitReload()
	check()
	expect.Eventually(t, "each request in the log, once", func() bool {
		log := contentOf(t, r.dir+packagedLog)
		return strings.Count(log, `"host":"wiki.example.com"`) == 2 && strings.Count(log, `"host":"example.com"`) == 4
	})

	r.dpkg("--install", released(t, ".deb"))
	service.stop()
	r.startService()
	check()
}

func TestPackageKeepsItsLogForTwoWeeks(t *testing.T) {
	t.Parallel()
	r, site := installDeb(t), newEndpoint(t)
	r.setDefaults(newOrigin(t, noPrivate).addr, site.addr)
	_, env, _ := r.unitCall("ExecStart")
	rolled := func(days int) string {
		return "/var/log/caddy-robots/access-" + time.Now().UTC().AddDate(0, 0, -days).Format("2006-01-02T15-04-05.000") + "-time.log.gz"
	}
	var recent []string
	for days := range 14 {
		recent = append(recent, rolled(days))
	}
	old := rolled(15)
	for _, name := range append(recent, old) {
		writeFile(t, r.dir+name, "")
	}
	service := r.startService()
	site.get(browser, "/").equals(page)
	expect.Eventually(t, "the old log to go", func() bool { return !r.has(old) })
	service.stop()
	for _, name := range recent {
		if !r.has(name) {
			t.Errorf("%s has gone", name)
		}
	}

	adapt := func(env ...string) string {
		return outputOf(t, r.command(syscall.Credential{}, env, packagedBinary, "adapt", "--config", packagedCaddyfile))
	}
	wantParts(t, adapt(env...), `"roll_at":["00:00"]`)
	for _, output := range []string{"stdout", "discard", "net 127.0.0.1:514"} {
		wantParts(t, adapt("ACCESS_LOG="+output), `"output":"`+strings.Fields(output)[0]+`"`)
	}
}

func TestPackageGivesPrometheusItsMetricsAndNoMore(t *testing.T) {
	t.Parallel()
	r, site, metrics := installDeb(t), newEndpoint(t), newEndpoint(t)
	r.setDefaults(newOrigin(t, noPrivate).addr, site.addr)
	lines := codeBlocks(t, manualSection(t, "monitoring.md", "Metrics"), "caddyfile")[0]
	writeFile(t, r.dir+packagedSites+"/metrics.caddy", strings.Replace(lines, "9180", metrics.port(), 1))
	r.startService()
	checkEnforces(site)
	metrics.get("Prometheus/3.5.0", "/metrics").is(http.StatusOK).has(`caddy_robots_requests_total{action="refuse"`)
	metrics.get(curl, "/config/").lacks("apps")
	site.get(curl, "/metrics", "Host", metrics.addr).equals(page)
}

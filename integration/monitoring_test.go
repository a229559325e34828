package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPlaceholdersAndAccessLog(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := start(t, `http://:PORT {
		log
		header >Seen "{http.robots.client}|{http.robots.category}|{http.robots.action}|{http.robots.rule}|{http.robots.line}|{http.robots.cause}"
		robots {
			exempt Googlebot
		}
		reverse_proxy `+o.addr+`
	}`)
	c.get(gooru, "/private/").with("Seen", "Gooru-WebSpider|search|refuse|Disallow: /private/|2|disallowed")
	c.get(googlebot, "/private/").with("Seen", "Googlebot|search|allow|Disallow: /private/|2|exempt")
	c.get(browser, "/private/").with("Seen", "|person|allow||0|unbound")
	c.wantLog(1, "handled request", `"robots":{"client":"Gooru-WebSpider","category":"search","action":"refuse","cause":"disallowed","rule":"Disallow: /private/","line":2,"disallowed":true}`)
	c.wantLog(1, "handled request", `"robots":{"client":"","category":"person","action":"allow"`)
	c.wantMetric(`caddy_robots_spared_total{cause="exempt",client="Googlebot"}`, 1)
}

func TestRefusalsDoNotFloodTheLogOrTheLabels(t *testing.T) {
	t.Parallel()
	c := front(t, "", newOrigin(t, noPrivate+"Disallow: /tmp/\n"))
	for i := range 20 {
		c.get(gooru, fmt.Sprint("/private/", i)).is(403)
	}
	c.get(gooru, "/tmp/").is(403)
	c.wantLog(1, "refused", "Gooru-WebSpider", `"uri":"/private/0"`, `"line":2`)
	c.wantLog(2, "refused")

	for i := range 1000 {
		c.get(fmt.Sprintf("Made%dBot/1.0", i), "/tmp/").is(403)
	}
	if n := c.loggedSoFar("refused"); n > 400 {
		t.Errorf("%d log lines for made-up names", n)
	}
	c.wantMetric(`caddy_robots_requests_total{action="refuse",category="other",client="uncatalogued"}`, 1000)
}

func TestRealRefusalsAreLoggedAndCountedApartFromObservedOnes(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := front(t, "mode observe", o)
	c.get(gooru, "/private/").is(200)
	c.get(gooru, "/private/").is(200)
	c.reload(proxySite("", o))
	c.get(gooru, "/private/").is(403)

	c.wantLog(1, `"would have refused a client`)
	c.wantLog(1, `"refused a client`)
	want := []refusalStatus{
		{Client: "Gooru-WebSpider", Rule: "Disallow: /private/", Line: 2, Count: 2, Observed: true},
		{Client: "Gooru-WebSpider", Rule: "Disallow: /private/", Line: 2, Count: 1},
	}
	if got := c.status()[0].Refusals; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestClientTextStaysText(t *testing.T) {
	t.Parallel()
	c := start(t, "http://:PORT {\nrobots {\n"+inlineRules+"\n}\nrespond {http.robots.client}\n}")
	for _, agent := range []string{"<script>{env.HOME}Bot/1.0", "Evil\u202e\u009bBot/1.0", "\xff\xfeBot/1.0"} {
		c.get(agent, "/private/\u202e").is(403).with("X-Content-Type-Options", "nosniff").lacks("\u202e").lacks("\xff")
		c.get(agent, "/").is(200).lacks("<").lacks("/").lacks("\u009b")
	}
	c.wantLog(0, "\u202e")
}

func TestStatusAndGauges(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate+"Dissalow /x\n")
	c := start(t, strings.Replace(proxySite("refresh 50ms", o), ":PORT", "a.test:PORT", 1)+"\n"+strings.Replace(proxySite(inlineRules, o), ":PORT", "b.test:PORT", 1))
	if got := c.status(); len(got) != 1 || got[0].Host != "*" || got[0].Source != "rules" {
		t.Errorf("before any request, the status is %+v", got)
	}
	for _, host := range []string{"a.test", "a.test", "b.test"} {
		c.get(gooru, "/private/", "Host", host).is(403)
	}
	c.get(browser, "/", "Host", "a.test").is(200)
	o.handle("/robots.txt", answer(500, ""))
	time.Sleep(200 * time.Millisecond)
	c.get(gooru, "/", "Host", "a.test").is(200)

	hosts := c.status()
	if len(hosts) != 2 {
		t.Fatalf("the status is %+v", hosts)
	}
	a, b := hosts[0], hosts[1]
	got := fmt.Sprintln(a.Host, a.Source, a.Result, a.Rules, *a.AgeSeconds >= 0.2, a.LastError, a.Diagnostics, a.Refusals, b.Host, b.Source, b.Refusals)
	want := "a.test origin failed 2 true /robots.txt answered 500 [{3}] [{Gooru-WebSpider Disallow: /private/ 2 2 false}] b.test rules [{Gooru-WebSpider Disallow: /private/ 2 1 false}]\n"
	if got != want {
		t.Errorf("\n got %swant %s", got, want)
	}
	if age := c.metric("caddy_robots_rules_age_seconds"); age < 0.2 {
		t.Errorf("the rules' age is %v", age)
	}
	c.wantMetric(`caddy_robots_fetches_total{result="failed"}`, 1)
	c.wantMetric(`caddy_robots_requests_total{action="refuse",category="search",client="Gooru-WebSpider"}`, 3)
	c.wantMetric(`caddy_robots_requests_total{action="allow",category="person",client=""}`, 1)
	c.admin.send(http.MethodPost, "", "/robots/status", "x").is(405)
}

func TestDangerousFilesAreWarnedOf(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, noPrivate)
	c := front(t, "refresh 1ms\nmeta /private/ noindex\ncrawl_delay\nclient FooBot {\ndns foo.test\n}", o)
	c.get(gooru, "/").is(200)
	c.wantLog(1, "cannot see a noindex", `"line":2`)
	c.wantLog(1, "no Crawl-delay line")
	c.wantLog(1, "do nothing without", "FooBot")
	if c.loggedSoFar("shuts out") > 0 {
		t.Error("a sound file is said to shut out search engines")
	}
	c.wantMetric(`caddy_robots_shut_out_hosts{client="Googlebot"}`, 0)

	for i := range 3 {
		o.publish(fmt.Sprintf("# made at %d\nUser-agent: *\nDisallow: /\n", i))
		time.Sleep(5 * time.Millisecond)
		c.get(gooru, "/").is(403)
	}
	c.wantLog(1, "shuts out", "Googlebot", `"line":3`)
	c.wantLog(2, "loaded robots.txt")
	c.wantMetric(`caddy_robots_shut_out_hosts{client="Googlebot"}`, 1)
}

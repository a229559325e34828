package integration

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const uptimeRobot = "UptimeRobot/2.0"

// A wholeServer is nginx, the installed service, and php-fpm with five workers.
type wholeServer struct {
	*stack
	root root
}

func newWholeServer(t *testing.T) *wholeServer {
	s := &wholeServer{root: installDeb(t), stack: newStack(t, frontServer{"nginx", "nginx", true, nginxCommand}, patient)}
	s.workers = 5
	s.admin = newEndpoint(t)
	return s
}

// configure turns on the challenge and a capacity in the installed Caddyfile.
func (s *wholeServer) configure(listen, capacity string) {
	writeFile(s.t, s.root.dir+packagedDefaults, s.root.setDefaults(s.upstream, listen)+"CADDY_ADMIN="+s.admin.addr+"\n")
	caddyfile := uncommented(s.t, contentOf(s.t, s.root.dir+packagedCaddyfile), "challenge", "capacity 4")
	writeFile(s.t, s.root.dir+packagedCaddyfile, strings.Replace(caddyfile, "capacity 4", capacity, 1))
}

func TestPackageRecipeForSeveralApplications(t *testing.T) {
	t.Parallel()
	s, gitea := newWholeServer(t), newOrigin(t, "")
	s.workers = 12 // so that only the service limits what is at PHP
	recipe := manualSection(t, "recipes.md", "Several applications on one server")
	sites := strings.NewReplacer("127.0.0.1:8080", s.upstream, "127.0.0.1:3000", gitea.addr).Replace(codeBlocks(t, recipe, "caddy")[0])
	for i, site := range strings.Split(sites, "\n\n") {
		writeFile(t, fmt.Sprintf("%s%s/%d.caddy", s.root.dir, packagedSites, i), site)
	}
	s.configure(s.listen, regexp.MustCompile("`(capacity .*?)`").FindStringSubmatch(recipe)[1])
	service := s.root.startService()

	guide := guideBlocks(t, "nginx")
	upstream, front, _ := strings.Cut(guide[0], "}\n")
	named := func(blocks, name string) string {
		return strings.ReplaceAll(blocks, "server_name ", "server_name "+name+".")
	}
	s.startFront(upstream + "}\n" + named(front+guide[1], "wiki") + named(front+guide[1], "blog") +
		strings.Replace(codeBlocks(t, recipe, "nginx")[0], "127.0.0.1:3000", gitea.addr, 1) +
		named(strings.Replace(front, "http://robots", "http://gitea", 1), "git"))
	waitListening(t, s.addr)

	for target, closedOn := range map[string]string{
		"/wiki/Special:Random": "wiki", "/explore/repos?s=1": "blog", "/owner/repo/blame/branch/main/a.go": "git",
	} {
		for _, site := range []string{"wiki", "blog", "git"} {
			got := s.get(googlebot, target, "Host", site+".example.com")
			if site == closedOn {
				got.is(http.StatusForbidden)
			} else {
				got.is(http.StatusOK)
			}
		}
	}

	// flood returns once each of its requests is at an application or waits. All must be served in the end.
	flood := func(o *origin, hosts ...string) (end func()) {
		release := o.holdAt(t, "/slow")
		var scrapers sync.WaitGroup
		for i := range 30 {
			scrapers.Go(func() { s.scraper().get(gptBot, "/slow", "Host", hosts[i%len(hosts)]).is(http.StatusOK) })
		}
		expect.Eventually(t, "the flood", func() bool {
			arrived := len(o.requests("/slow"))
			for _, site := range s.admin.places() {
				arrived += site.Waiting
			}
			return arrived == 30
		})
		return func() { release(); scrapers.Wait() }
	}

	end := flood(gitea, "git.example.com")
	for _, host := range []string{"wiki.example.com", "blog.example.com"} {
		s.scraper().get(gptBot, "/", "Host", host).is(http.StatusOK) // the flood's own kind
	}
	end()

	end = flood(s.origin, "wiki.example.com", "blog.example.com", "another-name.example.com")
	if at := len(s.origin.requests("/slow")); at < 1 || at > 5 {
		t.Errorf("%d requests are at PHP, which has five workers", at)
	}
	s.scraper().get(gptBot, "/", "Host", "git.example.com").is(http.StatusOK)
	s.get(uptimeRobot, "/", "Host", "blog.example.com").is(http.StatusOK)
	s.root.reloadService()
	service.waitLog("graceful shutdown", "timeout") // the grace period is over, and must have cut nobody off
	end()
	for _, r := range s.origin.requests("/slow") {
		if r.Header.Get("Via") == "" {
			t.Fatal("the reload sent a request round the service")
		}
	}

	service.stop()
	s.get(browser, "/only-gitea", "Host", "git.example.com").equals(page)
	if len(gitea.requests("/only-gitea")) != 1 {
		t.Error("with the service stopped, Gitea's request went elsewhere")
	}
}

// With -v, this prints what the monitor met.
func TestPackageRestartInAFlood(t *testing.T) {
	t.Run("nginx's backup takes no waiter", func(t *testing.T) {
		s := newWholeServer(t)
		s.configure(s.listen, "capacity 5")
		s.restartInAFlood()
	})
	t.Run("the socket unit holds the flood back", func(t *testing.T) {
		s := newWholeServer(t)
		wantParts(t, contentOf(t, s.root.dir+packagedSocket), "\nListenStream=127.0.0.1:8090\n")
		s.configure(regexp.MustCompile("`LISTEN=(.*?)`").FindStringSubmatch(contentOf(t, "../docs/behind-a-server.md"))[1], "capacity 5")
		listener, err := net.Listen("tcp", s.listen)
		expect.NoError(t, err)
		defer listener.Close()
		socket, err := listener.(*net.TCPListener).File()
		expect.NoError(t, err)
		defer socket.Close()
		// net/http drops a request that it has accepted but not read, so a few may. Without the socket, a hundred do.
		if round := s.restartInAFlood(socket); round > 10 {
			t.Errorf("%d scrapers went round the service", round)
		}
	})
}

// restartInAFlood restarts the service as systemd does, with a request at PHP that uses up the whole
// grace period. It returns how many scrapers nginx sent straight to PHP.
func (s *wholeServer) restartInAFlood(sockets ...*os.File) (round int64) {
	const pageTime, floodRate, monitorRate = 200 * time.Millisecond, 100, 4
	t := s.t
	var direct, resent atomic.Int64
	var draining atomic.Bool
	s.origin.handle("/page", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Via") != "":
		case r.URL.Query().Has("early"):
			resent.Add(1)
		case r.UserAgent() != uptimeRobot:
			direct.Add(1)
		}
		if !draining.Load() {
			time.Sleep(pageTime)
		}
		write(w, page)
	})
	service := s.root.startService(sockets...)
	s.startFront(s.guide())
	s.awaitRefusals()
	defer s.origin.holdAt(t, "/poll")()
	defer s.begin(http.MethodPost, "/poll", "Host", "example.com")()
	s.awaitAtOrigin("/poll", 1)

	var (
		scrapers, monitors sync.WaitGroup
		mu                 sync.Mutex
		asked              int
		longest            time.Duration
	)
	// repeat sends requests at a steady rate, whether or not they are answered, for ten seconds at most.
	repeat := func(ctx context.Context, clients *sync.WaitGroup, perSecond int, ask func()) {
		clients.Go(func() {
			for i := 0; i < 10*perSecond && ctx.Err() == nil; i++ {
				clients.Go(ask)
				time.Sleep(time.Second / time.Duration(perSecond))
			}
		})
	}
	for range 60 {
		scrapers.Go(func() { s.scraper().get(gptBot, "/page?early", "Host", "example.com") })
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	repeat(ctx, &monitors, monitorRate, func() {
		began := time.Now()
		s.ask(http.MethodGet, uptimeRobot, "/page", "").equals(page)
		mu.Lock()
		defer mu.Unlock()
		asked++
		longest = max(longest, time.Since(began))
	})
	expect.Eventually(t, "the first scrapers", func() bool { return s.admin.places()[0].Waiting+len(s.origin.requests("/page?early")) >= 60 })
	repeat(ctx, &scrapers, floodRate, func() { s.scraper().get(gptBot, "/page", "Host", "example.com") })
	time.Sleep(time.Second)

	began := time.Now()
	expect.NoError(t, service.cmd.Process.Signal(syscall.SIGTERM))
	service.waitExit()
	s.root.startService(sockets...)
	away := time.Since(began)
	time.Sleep(time.Second)
	stop()
	monitors.Wait()
	draining.Store(true)
	scrapers.Wait()
	t.Logf("the restart took %v, %d scrapers went round it, and the longest of the monitor's %d waits was %v", away, direct.Load(), asked, longest)
	if resent.Load() > 3 { // on a slow machine, those that held places can outlast the grace period
		t.Errorf("nginx sent %d requests that had been waiting straight to PHP", resent.Load())
	}
	return direct.Load()
}

// waitExit wants the program to end well, with no help.
func (p *process) waitExit() {
	p.test.Helper()
	select {
	case <-p.exited:
		if !p.cmd.ProcessState.Success() {
			p.test.Errorf("the program ended with %v", p.cmd.ProcessState)
		}
	case <-time.After(20 * time.Second):
		p.test.Fatal("the program does not end")
	}
}

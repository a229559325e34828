package integration

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// A frontServer is one of those in docs/behind-a-server.md.
type frontServer struct {
	name, language string
	runsPHP        bool // the guide's second block applies too
	// command returns a call of the server, with what a distribution's own files would put around the guide's text.
	command func(t *testing.T, s *stack, guide string) *exec.Cmd
}

var frontServers = []frontServer{
	{"nginx", "nginx", false, nginxCommand},
	{"nginx with PHP-FPM", "nginx", true, nginxCommand},
	{"Apache", "apache", false, apacheCommand},
	{"Apache with mod_php", "apache", true, apacheCommand},
	{"HAProxy", "haproxy", false, haproxyCommand},
	{"Traefik", "yaml", false, traefikCommand},
}

// visitorAddr is where the tests' requests come from. Linux has it on loopback, and nobody trusts it as a proxy.
const visitorAddr = "127.0.0.2"

// A stack is a front server, the package's Caddyfile and an application. Its endpoint is the front server.
type stack struct {
	endpoint
	frontServer
	origin           *origin
	robots           *process
	admin            endpoint
	networks         atomic.Int64 // how many the scrapers have used
	dir              string
	listen, upstream string
	timeout          int // how many seconds the front server waits for an answer
	workers          int // php-fpm's
}

// newStack prepares a stack's files and client, and starts only the origin.
func newStack(t *testing.T, f frontServer, timeout int) *stack {
	s := &stack{endpoint: newEndpoint(t), frontServer: f, origin: newOrigin(t, noPrivate), dir: t.TempDir(), listen: freeAddr(t), timeout: timeout, workers: 8}
	expect.NoError(t, os.Chmod(filepath.Dir(s.dir), 0o755)) // the servers' workers are not root
	s.scheme, s.upstream = "https", s.origin.addr
	transport := s.client.Transport.(*http.Transport)
	transport.TLSClientConfig = &tls.Config{ServerName: "example.com", RootCAs: writeCertificate(t, s.dir)}
	transport.DialContext = (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(visitorAddr)}}).DialContext
	if f.runsPHP {
		s.upstream = freeAddr(t)
		writeFile(t, s.dir+"/www/index.php", strings.ReplaceAll(contentOf(t, "testdata/behind/index.php"), "ORIGIN", s.origin.addr))
		writeFile(t, s.dir+"/www/robots.txt", noPrivate)
		writeFile(t, s.dir+"/www/folder/file", "")
	}
	return s
}

// startStack uncomments the given options in the package's Caddyfile.
func startStack(t *testing.T, f frontServer, timeout int, options ...string) *stack {
	s := newStack(t, f, timeout)
	writeFile(t, s.dir+"/Caddyfile", uncommented(t, contentOf(t, "../packaging/Caddyfile"), options...))
	writeFile(t, s.dir+"/sites/example.caddy", contentOf(t, "../packaging/sites/example.caddy"))
	s.startRobots()
	s.startFront(s.guide())
	s.awaitRefusals()
	return s
}

// guide returns the manual's configuration for the front server.
func (s *stack) guide() string {
	blocks := guideBlocks(s.t, s.language)
	if s.runsPHP {
		return blocks[0] + blocks[1]
	}
	return blocks[0]
}

// startFront runs the front server with the manual's text, moved to the stack's own ports and folder.
func (s *stack) startFront(guide string) {
	cmd := s.command(s.t, s, strings.NewReplacer(
		"127.0.0.1:8090", s.listen, "127.0.0.1:8080", s.upstream, "listen 443", "listen "+s.addr, "*:443", "*:"+s.port(), " :443", " "+s.addr,
		"/etc/ssl", s.dir, "/var/www/html", s.dir+"/www", "/run/php", s.dir,
	).Replace(guide))
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Setpgid: true} // Apache signals its whole group when it stops
	spawn(s.t, cmd)
	waitListening(s.t, s.upstream)
}

func (s *stack) startRobots() {
	_, port, _ := net.SplitHostPort(s.listen)
	s.admin = newEndpoint(s.t)
	cmd := command(s.dir, "run", "--config", "Caddyfile")
	cmd.Env = append(cmd.Env, "UPSTREAM="+s.upstream, "LISTEN="+s.listen, "LISTEN_PORT="+port, "CADDY_ADMIN="+s.admin.addr)
	s.robots = spawn(s.t, cmd)
	s.robots.waitLog("serving initial configuration")
	if warnings := s.robots.logLines(`"warn"`); len(warnings) > 0 {
		s.t.Errorf("the package's Caddyfile starts with warnings: %q", warnings)
	}
}

func (s *stack) awaitRefusals() {
	s.t.Helper()
	expect.Eventually(s.t, "a refusal", func() bool { return s.ask(http.MethodGet, fooBot, "/private/first", "").status == http.StatusForbidden })
}

func (s *stack) ask(method, agent, target, body string, headers ...string) reply {
	return s.send(method, agent, target, body, append(headers, "Host", "example.com")...)
}

// scraper returns a client on a loopback network that nobody has used.
func (s *stack) scraper() endpoint {
	n := s.networks.Add(1)
	transport := s.client.Transport.(*http.Transport).Clone()
	transport.DisableKeepAlives = true
	transport.DialContext = (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, byte(1+n/256), byte(n), 1)}}).DialContext
	e := s.endpoint
	e.client = &http.Client{Transport: transport, Timeout: s.client.Timeout}
	return e
}

// uncommented turns on options that the package's Caddyfile shows in its comments.
func uncommented(t *testing.T, caddyfile string, options ...string) string {
	t.Helper()
	for _, option := range options {
		before, after, found := strings.Cut(caddyfile, "\t# "+option+"\n")
		if !found {
			t.Fatalf("the package's Caddyfile does not show %q", option)
		}
		caddyfile = before + "\t" + option + "\n" + after
	}
	return caddyfile
}

func guideBlocks(t *testing.T, language string) []string {
	t.Helper()
	return codeBlocks(t, contentOf(t, "../docs/behind-a-server.md"), language)
}

// writeCertificate saves httptest's certificate, which is for example.com, and returns a pool that trusts it.
func writeCertificate(t *testing.T, dir string) *x509.CertPool {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	expect.NoError(t, err)
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	writeFile(t, dir+"/example.com.key", key)
	writeFile(t, dir+"/example.com.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))+key)
	pool := x509.NewCertPool()
	pool.AddCert(server.Certificate())
	return pool
}

func nginxCommand(t *testing.T, s *stack, guide string) *exec.Cmd {
	nginx := program(t, "nginx", "nginx-light")
	if s.runsPHP {
		writeFile(t, s.dir+"/fastcgi.conf", contentOf(t, "/etc/nginx/fastcgi.conf"))
		writeFile(t, s.dir+"/fpm.conf", "[global]\nerror_log = fpm.log\n[www]\nlisten = "+s.dir+"/php-fpm.sock\npm = static\npm.max_children = "+strconv.Itoa(s.workers)+"\n")
		spawn(t, exec.Command(program(t, "php-fpm*", "php-fpm"), "--nodaemonize", "--allow-to-run-as-root", "-n", "--prefix", s.dir, "--fpm-config", s.dir+"/fpm.conf"))
		expect.Eventually(t, "PHP's socket", func() bool { _, err := os.Stat(s.dir + "/php-fpm.sock"); return err == nil })
	}
	writeFile(t, s.dir+"/nginx.conf", fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; events { worker_connections 4096; }
		http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
		proxy_read_timeout %ds; %s }`, s.timeout, guide))
	return exec.Command(nginx, "-p", s.dir, "-c", "nginx.conf", "-e", "stderr")
}

func apacheCommand(t *testing.T, s *stack, guide string) *exec.Cmd {
	const modules = "/usr/lib/apache2/modules"
	apache := program(t, "apache2", "apache2-bin")
	// The first few are on in Debian, or come with those that the guide names.
	names := "authz_core dir env slotmem_shm " + strings.TrimPrefix(guideBlocks(t, "sh")[0], "sudo a2enmod ")
	conf := "LoadModule mpm_event_module " + modules + "/mod_mpm_event.so\n"
	if s.runsPHP {
		php, _ := filepath.Glob(modules + "/libphp*.so")
		if php == nil {
			program(t, "libphp*.so", "libapache2-mod-php") // it is on no path, so this says what to install
		}
		conf = strings.ReplaceAll(conf, "event", "prefork") + "LoadModule php_module " + php[0] + "\n" +
			"<Files *.php>\nSetHandler application/x-httpd-php\n</Files>\n<Directory " + s.dir + "/www>\nFallbackResource /index.php\n</Directory>\n"
	}
	for name := range strings.FieldsSeq(names) {
		conf += fmt.Sprintf("LoadModule %s_module %s/mod_%[1]s.so\n", name, modules)
	}
	writeFile(t, s.dir+"/apache.conf", fmt.Sprintf("%sServerName localhost\nUser nobody\nGroup nogroup\nDefaultRuntimeDir .\nPidFile apache.pid\n"+
		"ErrorLog |/bin/cat\nProxyTimeout %d\nListen %s\n%s", conf, s.timeout, s.addr, guide))
	return exec.Command(apache, "-d", s.dir, "-f", "apache.conf", "-DFOREGROUND")
}

func haproxyCommand(t *testing.T, s *stack, guide string) *exec.Cmd {
	defaults := fmt.Sprintf("global\nmaxconn 500\ndefaults\ntimeout connect 5s\ntimeout client 50s\ntimeout server %ds", s.timeout)
	writeFile(t, s.dir+"/haproxy.cfg", strings.Replace(guide, "defaults", defaults, 1))
	return exec.Command(program(t, "haproxy", "haproxy"), "-db", "-f", "haproxy.cfg")
}

func traefikCommand(t *testing.T, s *stack, guide string) *exec.Cmd {
	writeFile(t, s.dir+"/site.yaml", guide+"tls:\n  certificates: [{certFile: example.com.pem, keyFile: example.com.key}]\n")
	// Traefik would otherwise ask its makers for news.
	writeFile(t, s.dir+"/static.yaml", fmt.Sprintf(`global: {checkNewVersion: false, sendAnonymousUsage: false}
entryPoints: {websecure: {address: %q}}
providers: {file: {filename: site.yaml, watch: false}}
serversTransport: {forwardingTimeouts: {responseHeaderTimeout: %ds}}
`, s.addr, s.timeout))
	return exec.Command(program(t, "traefik", "micromamba, and then traefik from conda-forge"), "--configFile=static.yaml")
}

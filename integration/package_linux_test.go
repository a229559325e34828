package integration

import (
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

const (
	packagedBinary    = "/usr/bin/caddy-robots"
	packagedCaddyfile = "/etc/caddy-robots/Caddyfile"
	packagedSites     = "/etc/caddy-robots/sites"
	packagedNotices   = "/usr/share/licenses/caddy-robots/NOTICES"
	packagedDefaults  = "/etc/default/caddy-robots"
	packagedUnit      = "/usr/lib/systemd/system/caddy-robots.service"
	packagedSocket    = "/usr/lib/systemd/system/caddy-robots.socket"
)

// released returns this machine's file of one kind from $ROBOTS_DIST, which packaging/build wrote.
func released(t *testing.T, extension string) string {
	t.Helper()
	dist := os.Getenv("ROBOTS_DIST")
	if dist == "" {
		t.Skip(`run packaging/build, and then as root: ROBOTS_DIST=$PWD/dist go test ./integration -run Package`)
	}
	found, _ := filepath.Glob(filepath.Join(dist, "caddy-robots_*_linux_"+runtime.GOARCH+extension))
	if len(found) != 1 {
		t.Fatalf("%s has %d files that end in %s, want 1", dist, len(found), extension)
	}
	return found[0]
}

// outputOf runs a program that must succeed.
func outputOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	if !containsAll(text, parts) {
		t.Errorf("want %q in:\n%s", parts, text)
	}
}

// A root is a throw-away file system. Its programs see nothing outside it, so they must be static.
type root struct {
	t   *testing.T
	dir string
}

func newRoot(t *testing.T) root {
	r := root{t, t.TempDir()}
	expect.NoError(t, os.Chmod(r.dir, 0o755))
	return r
}

func (r root) command(user syscall.Credential, env []string, args ...string) *exec.Cmd {
	return &exec.Cmd{
		Path: args[0], Args: args, Dir: "/", Env: append([]string{"HOME=/home"}, env...),
		SysProcAttr: &syscall.SysProcAttr{Chroot: r.dir, Credential: &user},
	}
}

func (r root) serve(user syscall.Credential, env []string, args ...string) *process {
	p := spawn(r.t, r.command(user, env, args...))
	p.waitLog("serving initial configuration")
	return p
}

// robots runs "caddy-robots robots" as root does in a shell.
func (r root) robots(args ...string) string {
	out, _ := r.command(syscall.Credential{}, nil, append([]string{packagedBinary, "robots"}, args...)...).CombinedOutput()
	return string(out)
}

func (r root) has(path string) bool {
	_, err := os.Stat(r.dir + path)
	return !errors.Is(err, fs.ErrNotExist)
}

// dpkg lets the package's scripts use this machine's shell, since the root has none.
func (r root) dpkg(args ...string) {
	r.t.Helper()
	outputOf(r.t, exec.Command(program(r.t, "dpkg", "dpkg"), append([]string{
		"--root", r.dir, "--log", r.dir + "/dpkg.log", "--force-script-chrootless", "--force-depends",
	}, args...)...))
}

func installDeb(t *testing.T) root {
	deb, r := released(t, ".deb"), newRoot(t)
	for _, empty := range []string{"/var/lib/dpkg/status", "/etc/passwd", "/etc/group"} {
		writeFile(t, r.dir+empty, "")
	}
	r.dpkg("--install", deb)
	return r
}

// settings returns the values that the installed unit gives to a name.
func (r root) settings(name string) (values []string) {
	for _, match := range regexp.MustCompile(`(?m)^`+name+`="?(.*?)"?$`).FindAllStringSubmatch(contentOf(r.t, r.dir+packagedUnit), -1) {
		values = append(values, match[1])
	}
	return values
}

// unitCall does what systemd does before it runs one of the unit's commands, apart from the hardening.
func (r root) unitCall(setting string) (user syscall.Credential, env, args []string) {
	account := regexp.MustCompile(`(?m)^` + r.settings("User")[0] + `:.*?:([1-9]\d*):([1-9]\d*):`).FindStringSubmatch(contentOf(r.t, r.dir+"/etc/passwd"))
	if account == nil {
		r.t.Fatal("the package did not make the unit's user")
	}
	uid, _ := strconv.Atoi(account[1])
	gid, _ := strconv.Atoi(account[2])
	for kind, parent := range map[string]string{"Runtime": "/run/", "State": "/var/lib/", "Logs": "/var/log/"} {
		dir := r.dir + parent + r.settings(kind + "Directory")[0]
		expect.NoError(r.t, errors.Join(os.MkdirAll(dir, 0o755), os.Chown(dir, uid, gid)))
	}
	file := contentOf(r.t, r.dir+strings.TrimPrefix(r.settings("EnvironmentFile")[0], "-"))
	env = append(r.settings("Environment"), regexp.MustCompile(`(?m)^\w+=.*`).FindAllString(file, -1)...)
	return syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, env, strings.Fields(r.settings(setting)[0])
}

// startService passes any sockets on as systemd does, from descriptor 3.
func (r root) startService(sockets ...*os.File) *process {
	user, env, args := r.unitCall("ExecStart")
	cmd := r.command(user, env, args...)
	cmd.ExtraFiles = sockets
	p := spawn(r.t, cmd)
	p.waitLog("serving initial configuration")
	return p
}

func (r root) reloadService() {
	user, env, args := r.unitCall("ExecReload")
	outputOf(r.t, r.command(user, env, args...))
}

// setDefaults edits /etc/default/caddy-robots, and returns its new text.
func (r root) setDefaults(upstream, listen string) string {
	defaults := strings.NewReplacer("127.0.0.1:8080", upstream, "127.0.0.1:8090", listen).Replace(contentOf(r.t, r.dir+packagedDefaults))
	writeFile(r.t, r.dir+packagedDefaults, defaults)
	return defaults
}

// checkNotices wants a licence for each module that the binary itself lists.
func checkNotices(t *testing.T, binary, notices string) {
	t.Helper()
	info, err := buildinfo.ReadFile(binary)
	expect.NoError(t, err)
	wanted := []string{"==> go/LICENSE <==\nCopyright", "Copyright (c) 2017 Martin Monperrus", "Copyright (c) 2024 ai.robots.txt", "/NOTICE <==\n"}
	for _, module := range info.Deps {
		wanted = append(wanted, "==> "+module.Path+"/")
	}
	text := contentOf(t, notices)
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q", notices, part)
		}
	}
}

func checkEnforces(site endpoint) {
	site.t.Helper()
	for _, host := range []string{"example.com", site.addr} {
		site.get(gooru, "/private/", "Host", host).is(http.StatusForbidden)
		site.get(gooru, "/", "Host", host).equals(stripped)
		site.get(browser, "/", "Host", host).equals(page)
	}
}

func TestPackageDebAsAService(t *testing.T) {
	t.Parallel()
	r, site, o := installDeb(t), newEndpoint(t), newOrigin(t, noPrivate)
	checkNotices(t, r.dir+packagedBinary, r.dir+packagedNotices)
	defaults := r.setDefaults(o.addr, site.addr)
	service := r.startService()
	checkEnforces(site)
	service.waitLog("admin endpoint started", "/run/caddy-robots/admin.sock")
	wantParts(t, r.robots("status"), "1 enforcing", "Gooru-WebSpider")
	wantParts(t, r.robots("status", "--config", packagedCaddyfile), "1 enforcing")
	expect.Eventually(t, "a replay of the access log", func() bool {
		return strings.Contains(r.robots("replay", "--robots", "http://"+o.addr, "/var/log/caddy-robots/access.log"), "2 of 6 requests")
	})

	caddyfile := uncommented(t, contentOf(t, r.dir+packagedCaddyfile), "challenge")
	writeFile(t, r.dir+packagedCaddyfile, caddyfile)
	r.reloadService()
	site.client.CloseIdleConnections()
	person := site.visitor()
	person.press("/private/").is(http.StatusSeeOther)

	// To dpkg, installing a package again is an upgrade.
	r.dpkg("--install", released(t, ".deb"))
	if contentOf(t, r.dir+packagedCaddyfile) != caddyfile || contentOf(t, r.dir+packagedDefaults) != defaults {
		t.Error("the upgrade changed the owner's configuration")
	}
	service.stop()
	service = r.startService()
	checkEnforces(site)
	site.visitor().isAsked("/private/other")
	person.open("/private/other").equals(page)
	service.stop()

	const key = "/var/lib/caddy-robots/caddy/robots/challenge/key.json"
	if r.dpkg("--remove", "caddy-robots"); r.has(packagedBinary) || !r.has(packagedCaddyfile) || !r.has(key) {
		t.Error("a removal should take the program, and leave the configuration and the key")
	}
	if r.dpkg("--purge", "caddy-robots"); r.has("/etc/caddy-robots") || r.has(key) || r.has("/var/log/caddy-robots") {
		t.Error("a purge left something behind")
	}
}

func TestPackageDebByHand(t *testing.T) {
	t.Parallel()
	r, site, o := installDeb(t), newEndpoint(t), newOrigin(t, noPrivate)
	nobody, run := syscall.Credential{Uid: 65534, Gid: 65534}, []string{packagedBinary, "run", "--config", packagedCaddyfile}
	server := r.serve(nobody, []string{"UPSTREAM=" + o.addr, "LISTEN=" + site.addr}, run...)
	checkEnforces(site)
	server.waitLog("admin endpoint started", "127.0.0.1:2029")
	wantParts(t, r.robots("status"), "1 enforcing", "Gooru-WebSpider")

	// A front server's health check is answered with no application.
	o.close()
	site.get(curl, "/", "Host", "alive.invalid").is(http.StatusNoContent)

	for listen, want := range map[string]string{
		"": `"listen":["127.0.0.1:8090"]`, ":81": `"listen":[":81"]`, "[::1]:81": `"listen":["[::1]:81"]`, "0.0.0.0:80": `"listen":["0.0.0.0:80"]`,
		"8090": "write it as host:port", "localhost:": "write it as host:port", "http://localhost:81": "write it as host:port",
	} {
		out, _ := r.command(nobody, []string{"LISTEN=" + listen}, packagedBinary, "adapt", "--config", packagedCaddyfile).CombinedOutput()
		wantParts(t, string(out), want)
	}
}

func TestPackageUnit(t *testing.T) {
	t.Parallel()
	r, analyze := installDeb(t), program(t, "systemd-analyze", "systemd")
	// systemd looks for the command on this machine, with the targets that the unit names.
	unit := filepath.Join(t.TempDir(), filepath.Base(packagedUnit))
	writeFile(t, unit, strings.ReplaceAll(contentOf(t, r.dir+packagedUnit), packagedBinary, r.dir+packagedBinary))
	socket := strings.TrimSuffix(unit, ".service") + ".socket"
	writeFile(t, socket, contentOf(t, r.dir+packagedSocket))
	if out := outputOf(t, exec.Command(analyze, "verify", unit, socket)); strings.Contains(out, "caddy-robots") {
		t.Errorf("systemd warns:\n%s", out)
	}
	outputOf(t, exec.Command(analyze, "security", "--offline=true", "--threshold=20", unit)) // an exposure of 2.0, out of 10

	for path := range strings.Lines(contentOf(t, r.dir+"/var/lib/dpkg/info/caddy-robots.list")) {
		if info, err := os.Stat(r.dir + strings.TrimSpace(path)); (err != nil || !info.IsDir()) && !strings.Contains(path, "caddy-robots") {
			t.Errorf("%s might be another package's file", path)
		}
	}
}

func TestPackageRPM(t *testing.T) {
	t.Parallel()
	rpm, r := released(t, ".rpm"), newRoot(t)
	call := func(args ...string) string {
		return outputOf(t, exec.Command(program(t, "rpm", "rpm"), append([]string{"--root", r.dir, "--dbpath", "/rpmdb"}, args...)...))
	}
	wantParts(t, call("--query", "--package", "--scripts", rpm), "useradd", "try-restart", "disable --now")
	wantParts(t, call("--query", "--package", "--queryformat", "[%{FILENAMES} %{FILEFLAGS:fflags}\n]", rpm), packagedCaddyfile+" cn\n", packagedDefaults+" cn\n", packagedUnit)
	// rpm would look for the scripts' shell inside the root. The deb's test runs the same scripts.
	call("--install", "--nodeps", "--noscripts", rpm)
	call("--verify", "--nodeps", "caddy-robots")
	checkNotices(t, r.dir+packagedBinary, r.dir+packagedNotices)
	site := newEndpoint(t)
	r.serve(syscall.Credential{}, []string{"UPSTREAM=" + newOrigin(t, noPrivate).addr, "LISTEN=" + site.addr, "CADDY_ADMIN=" + freeAddr(t)},
		packagedBinary, "run", "--config", packagedCaddyfile)
	checkEnforces(site)
}

func TestPackageArchive(t *testing.T) {
	t.Parallel()
	archive, dir := released(t, ".tar.gz"), t.TempDir()
	check := exec.Command("sha256sum", "--check", "--strict", "SHA256SUMS")
	check.Dir = filepath.Dir(archive)
	wantParts(t, outputOf(t, check), ".tar.gz: OK", ".deb: OK", ".rpm: OK", ".image.tar: OK")

	outputOf(t, exec.Command("tar", "-C", dir, "--strip-components=1", "-xf", archive))
	checkNotices(t, dir+"/caddy-robots", dir+"/NOTICES")
	if out := outputOf(t, exec.Command(dir+"/caddy-robots", "adapt", "--config", dir+"/Caddyfile")); strings.Contains(out, `"warn"`) {
		t.Errorf("the Caddyfile adapts with a warning:\n%s", out)
	}
	file, err := elf.Open(dir + "/caddy-robots")
	expect.NoError(t, err)
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the binary is not static")
	}
	version := regexp.QuoteMeta(strings.Split(filepath.Base(archive), "_")[1])
	if got := outputOf(t, exec.Command(dir+"/caddy-robots", "version")); !regexp.MustCompile(`^caddy-robots ` + version + ` \(commit [0-9a-f]{40}.*Caddy v2\.`).MatchString(got) {
		t.Errorf("the version is %q", got)
	}
}

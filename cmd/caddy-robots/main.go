// Command caddy-robots is the binary in the packages. It is Caddy with its
// standard modules and this one, set up to run beside another Caddy.
package main

import (
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/caddyserver/caddy/v2"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/caddyrobots/caddy-robots"
)

// packaging/build sets these.
var version, commit = "devel", "unknown"

// These agree with packaging/Caddyfile and packaging/caddy-robots.service.
const (
	byHandAdmin  = "127.0.0.1:2029"
	serviceDir   = "/run/caddy-robots" // it exists only while the service runs
	serviceAdmin = "unix/" + serviceDir + "/admin.sock"
)

func main() {
	caddy.CustomBinaryName = "caddy-robots"
	caddy.CustomVersion = fmt.Sprintf("caddy-robots %s (commit %s), with Caddy", version, commit)
	for _, prepare := range []func() error{chooseAdmin, splitListen, classifyAccessLog} {
		if err := prepare(); err != nil {
			fmt.Fprintln(os.Stderr, "caddy-robots:", err)
			os.Exit(1)
		}
	}
	caddycmd.Main()
}

// chooseAdmin keeps every command away from port 2019, which is another Caddy's.
// Only the "robots" commands look for the service. A "reload" from a shell lacks
// the service's UPSTREAM, and would point it at the wrong origin.
func chooseAdmin() error {
	if os.Getenv("CADDY_ADMIN") != "" {
		return nil
	}
	caddy.DefaultAdminListen = byHandAdmin
	if _, err := os.Stat(serviceDir); err == nil && len(os.Args) > 1 && os.Args[1] == "robots" {
		caddy.DefaultAdminListen = serviceAdmin
	}
	return os.Setenv("CADDY_ADMIN", caddy.DefaultAdminListen) // for the Caddyfile's admin line
}

// splitListen sets LISTEN_PORT from LISTEN. A site that answers for any Host
// must have a bare port as its address, and a Caddyfile cannot split a value.
func splitListen() error {
	listen := os.Getenv("LISTEN")
	if listen == "" {
		return os.Unsetenv("LISTEN") // an empty one would mean every interface
	}
	if strings.HasPrefix(listen, "fd/") {
		return nil // systemd has opened the port
	}
	_, port, err := net.SplitHostPort(listen)
	if err != nil || port == "" {
		return fmt.Errorf("LISTEN is %q; write it as host:port, such as 127.0.0.1:8090", listen)
	}
	return os.Setenv("LISTEN_PORT", port)
}

// classifyAccessLog sets ACCESS_LOG_KIND. Only a file takes options for
// rolling, and a Caddyfile cannot test a value.
func classifyAccessLog() error {
	if strings.HasPrefix(os.Getenv("ACCESS_LOG"), "file ") {
		return os.Setenv("ACCESS_LOG_KIND", "file")
	}
	return nil
}

package caddymodule

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/cli"
	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "robots",
		Short: "Shows what the robots handler would do, and why",
		CobraFunc: func(cmd *cobra.Command) {
			cli.Install(cmd, cli.Caddy{Site: loadSite, Status: askStatus, Service: askService}, os.Exit)
		},
	})
}

// loadSite reads one site's settings from a Caddyfile or a JSON configuration.
func loadSite(config, host string) (cli.Site, error) {
	data, err := readConfig(config)
	if err != nil {
		return cli.Site{}, err
	}
	root, err := parseConfig(config, data)
	if err != nil {
		return cli.Site{}, err
	}
	return root.site(config, host)
}

func (root *configRoot) site(config, host string) (cli.Site, error) {
	found, err := choose(findHandlers(&root.Apps.HTTP), host)
	if err != nil {
		return cli.Site{}, fmt.Errorf("%s: %w", config, err)
	}
	site := cli.Site{Listen: cmp.Or(found.listen...)}
	if site.Policy, err = found.handler.compile(); err != nil {
		return site, fmt.Errorf("%s: %w", config, err)
	}
	if local := found.handler.local(); local.Name() != "" {
		site.RulesName = local.Name()
		if site.Rules, err = local.Read(); err != nil {
			return site, fmt.Errorf("%s: %w", config, err)
		}
	}
	return site, nil
}

// askStatus gets the status from the admin endpoint, which it finds as Caddy's own commands do.
func askStatus(address, config string) ([]byte, error) {
	var adapted []byte
	var err error
	if address == "" && config != "" {
		if adapted, err = readConfig(config); err != nil {
			return nil, err
		}
	}
	if address, err = caddycmd.DetermineAdminAPIAddress(address, adapted, config, ""); err != nil {
		return nil, err
	}
	return askAdmin(address, statusPath)
}

// askService gets the running configuration, which has the values that only the service's own environment holds.
func askService() (*cli.Service, error) {
	address := os.Getenv("CADDY_ADMIN")
	if address == "" {
		return nil, nil
	}
	data, err := askAdmin(address, "/config/")
	if err != nil {
		return nil, err
	}
	root, err := parseConfig(address, data)
	if err != nil {
		return nil, err
	}
	service := &cli.Service{Site: func(host string) (cli.Site, error) { return root.site(address, host) }}
	for _, log := range root.Logging.Logs {
		if log.Writer.Filename != "" && slices.ContainsFunc(log.Include, func(name string) bool { return strings.HasPrefix(name, "http.log.access") }) {
			service.Logs = append(service.Logs, log.Writer.Filename)
		}
	}
	service.Logs = slices.Compact(slices.Sorted(slices.Values(service.Logs)))
	return service, nil
}

func askAdmin(address, route string) ([]byte, error) {
	resp, err := caddycmd.AdminAPIRequest(address, http.MethodGet, route, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("no status from %s; check that Caddy runs with this module, and has its admin endpoint there (%w)", address, err)
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}

// readConfig returns a configuration as JSON. It does not use caddycmd.LoadConfig, which logs to the terminal.
func readConfig(config string) ([]byte, error) {
	data, err := os.ReadFile(config)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, fmt.Errorf("%s is empty", config)
	}
	if !json.Valid(data) && !strings.HasSuffix(config, ".json") {
		data, _, err = caddyconfig.GetAdapter("caddyfile").Adapt(data, map[string]any{"filename": config})
	}
	return data, err
}

// A configRoot is what the commands read of a configuration.
type configRoot struct {
	Apps    struct{ HTTP caddyhttp.App }
	Logging struct {
		Logs map[string]struct {
			Include []string
			Writer  struct{ Filename string }
		}
	}
}

func parseConfig(name string, data []byte) (*configRoot, error) {
	root := new(configRoot)
	if err := json.Unmarshal(data, root); err != nil {
		return nil, fmt.Errorf("%s is not a Caddy configuration: %w", name, err)
	}
	return root, nil
}

// choose returns the handler for a host: as in the server, the first that it meets.
func choose(all []foundHandler, host string) (foundHandler, error) {
	if len(all) == 0 {
		return foundHandler{}, errors.New("no site has a robots directive")
	}
	var names []string
	for _, found := range all {
		names = append(names, found.names()...)
	}
	slices.Sort(names)
	names = slices.Compact(names)

	if host == "" {
		differs := func(o foundHandler) bool {
			return !reflect.DeepEqual(o.handler, all[0].handler) && !slices.Equal(o.names(), all[0].names())
		}
		if slices.ContainsFunc(all, differs) {
			return foundHandler{}, fmt.Errorf("its sites have different robots settings; choose one with --host: %s", strings.Join(names, ", "))
		}
		return all[0], all[0].err
	}
	// A site that names the host comes before a catch-all one.
	for _, named := range []bool{true, false} {
		if i := slices.IndexFunc(all, func(f foundHandler) bool { return (f.hosts != nil) == named && f.serves(host) }); i >= 0 {
			return all[i], all[i].err
		}
	}
	return foundHandler{}, suggest.Unknown("host", host, names)
}

// names returns the values of --host that choose the handler.
func (f foundHandler) names() []string {
	port := ""
	if len(f.listen) > 0 {
		_, port, _ = net.SplitHostPort(f.listen[0])
	}
	if f.hosts == nil {
		return []string{":" + port}
	}
	names := slices.Clone(f.hosts)
	for i := range names {
		if port != "" && port != "80" && port != "443" {
			names[i] = net.JoinHostPort(names[i], port)
		}
	}
	return names
}

func (f foundHandler) serves(host string) bool {
	asked := url.URL{Host: strings.ToLower(host)}
	if port := asked.Port(); port != "" && !slices.ContainsFunc(f.listen, func(l string) bool { return strings.HasSuffix(l, ":"+port) }) {
		return false
	}
	// With dots as slashes, a * stands for one label, as in Caddy's host matcher.
	labels := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), ".", "/") }
	return f.hosts == nil || slices.ContainsFunc(f.hosts, func(pattern string) bool {
		ok, _ := path.Match(labels(pattern), labels(asked.Hostname()))
		return ok
	})
}

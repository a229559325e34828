// Package cli is the commands under "caddy robots". Every verdict that they
// print comes from package site, as the server's do.
package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

// A Site is what a Caddy config says about one site.
type Site struct {
	Policy    *policy.Policy
	Rules     []byte // the site's `file` or `rules`; nil when it takes the origin's
	RulesName string // the file's path, or "rules"; "" when it takes the origin's
	Listen    string // the address of its server
}

// Caddy is what the commands need of Caddy.
type Caddy struct {
	// Site returns the site that --config and --host name. The host may be empty.
	Site func(config, host string) (Site, error)
	// Status returns a running server's answer at /robots/status. Either argument may be empty.
	Status func(address, config string) ([]byte, error)
	// Service asks the server that $CADDY_ADMIN names, as the packaged binary sets it. It returns nil if that is not set.
	Service func() (*Service, error)
}

// The exit statuses other than 0.
const (
	statusFound  = 1 // refused, or problems found
	statusFailed = 2 // could not run
)

// errFound ends a command whose output has already said what is wrong.
var errFound = errors.New("refused, or problems found")

func foundIf(found bool) error {
	if found {
		return errFound
	}
	return nil
}

// An app is what the commands share.
type app struct {
	caddy Caddy
	exit  func(status int)

	json         bool
	config, host string
}

// Install adds the commands to root, which is "caddy robots".
// They call exit for any status but 0.
func Install(root *cobra.Command, caddy Caddy, exit func(status int)) {
	a := &app{caddy: caddy, exit: exit}
	root.Short = "Shows what the robots handler will do, and why"
	root.Long = `Shows what the robots handler will do, and why. Only "status" needs a running server.

Exit status: 0 fine, 1 refused or problems found, 2 could not run.`
	root.Example = `  caddy robots lint robots.txt
  caddy robots explain --robots robots.txt --agent GPTBot /private/
  caddy robots replay --robots robots.txt access.log`
	root.Args = cobra.ArbitraryArgs
	root.RunE = runRoot
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return a.conclude(cmd, flagError(cmd, err))
	})

	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "Print JSON")
	flags.StringVarP(&a.config, "config", "c", "", "Use a site's settings from this Caddyfile or JSON `FILE`")
	flags.StringVar(&a.host, "host", "", "Choose the site for this `HOST`, when the config has several")

	commands := []*cobra.Command{
		a.explainCommand(), a.lintCommand(), a.previewCommand(), a.replayCommand(), a.crawlersCommand(), a.presetsCommand(), a.statusCommand(),
	}
	root.AddCommand(commands...)
	for _, cmd := range append(commands, root) {
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.conclude(cmd, run(cmd, args)) }
	}
}

// conclude turns an error into an exit status. Caddy's main would make it 1, whatever it was.
func (a *app) conclude(cmd *cobra.Command, err error) error {
	switch {
	case errors.Is(err, errFound):
		a.exit(statusFound)
	case err != nil:
		tell(cmd, err.Error())
		a.exit(statusFailed)
	}
	return nil
}

// site returns the settings to judge by.
func (a *app) site() (Site, error) {
	if a.config != "" {
		return a.caddy.Site(a.config, a.host)
	}
	if a.host != "" {
		return Site{}, fmt.Errorf("--host %s chooses a site of a config; add --config", a.host)
	}
	return Site{Policy: policy.Default()}, nil
}

// runRoot runs when the first word is no command.
func runRoot(root *cobra.Command, args []string) error {
	if len(args) > 0 && args[0] == "help" {
		args = args[1:]
	}
	if len(args) == 0 {
		return root.Help()
	}
	var names []string
	for _, cmd := range root.Commands() {
		if cmd.Name() == args[0] {
			return cmd.Help()
		}
		names = append(names, cmd.Name())
	}
	return suggest.Unknown("command", args[0], names)
}

// flagError adds the nearest valid word to one of pflag's errors.
func flagError(cmd *cobra.Command, err error) error {
	if words := cmd.Flags().Args(); cmd.HasSubCommands() && len(words) > 0 {
		return runRoot(cmd, words) // the flags are those of a mistyped command
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	word := "--" + unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		word = "-" + letters
		if cmd.Flags().Changed("help") {
			word = "-h" + letters // -html and -host start with a valid -h
		}
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return suggest.Unknown("flag", word, names)
}

// usageError says what the command line lacks, and where to read more.
func usageError(cmd *cobra.Command, problem string) error {
	return fmt.Errorf(`%s; see "%s --help"`, problem, cmd.CommandPath())
}

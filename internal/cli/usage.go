package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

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

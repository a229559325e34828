package caddymodule

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

// A caddyfileNode is one line of a Caddyfile, with its block. Keeping the tree lets
// an error that is found later, against the whole catalogue, name its line.
type caddyfileNode struct {
	token caddyfile.Token
	args  []string
	block []*caddyfileNode
}

// readNode reads the node that starts at d's token.
func readNode(d *caddyfile.Dispenser) *caddyfileNode {
	n := &caddyfileNode{token: d.Token(), args: d.RemainingArgs()}
	for nesting := d.Nesting(); d.NextBlock(nesting); {
		n.block = append(n.block, readNode(d))
	}
	return n
}

// A locatedError has its file and line.
type locatedError struct{ error }

func (e locatedError) Unwrap() error { return e.error }

func (n *caddyfileNode) wrap(err error) error {
	d := caddyfile.NewDispenser([]caddyfile.Token{n.token})
	d.Next()
	return locatedError{d.WrapErr(err)}
}

// find returns the node that an error is about: the one that has the wrong
// argument, or else the option's own.
func (n *caddyfileNode) find(wrong *optionError) *caddyfileNode {
	named := slices.DeleteFunc(slices.Clone(n.block), func(child *caddyfileNode) bool { return child.token.Text != wrong.option })
	switch {
	case wrong.name != "":
		named = slices.DeleteFunc(named, func(option *caddyfileNode) bool { return !strings.EqualFold(option.args[0], wrong.name) })
	case wrong.fromEnd > 0 && wrong.fromEnd <= len(named):
		named = named[len(named)-wrong.fromEnd:][:1]
	}
	if len(named) == 0 {
		return n
	}
	for _, option := range slices.Backward(named) { // a later value wins
		for _, candidate := range append(slices.Clone(option.block), option) {
			if slices.Contains(candidate.args, wrong.argument) {
				return candidate
			}
		}
	}
	return named[len(named)-1]
}

// An option reads one node into the configuration.
type option func(*caddyfileNode) error

type options map[string]option

func (n *caddyfileNode) readBlock(known options) error {
	for _, child := range n.block {
		name := child.token.Text
		read, ok := known[name]
		if !ok {
			return child.wrap(suggest.Unknown(n.token.Text+" option", name, slices.Sorted(maps.Keys(known))))
		}
		err := read(child)
		if errors.As(err, new(locatedError)) {
			return err
		}
		if err != nil {
			return child.wrap(fmt.Errorf("%s: %w", name, err))
		}
	}
	return nil
}

// readOnlyBlock is readBlock for an option that takes no arguments.
func (n *caddyfileNode) readOnlyBlock(known options) error {
	if len(n.args) > 0 {
		return fmt.Errorf("unexpected %q; its options (%s) go in a block", n.args[0], strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	return n.readBlock(known)
}

var errNoBlock = errors.New("it takes no block")

// want checks that the node has so many arguments and no block.
func (n *caddyfileNode) want(count int, what string) error {
	switch {
	case len(n.args) != count || slices.Contains(n.args, ""):
		return errors.New("it takes " + what)
	case len(n.block) > 0:
		return errNoBlock
	}
	return nil
}

func toggle(field *bool) option {
	return func(n *caddyfileNode) error {
		*field = true
		return n.want(0, "no value")
	}
}

func word(field *string) option {
	return func(n *caddyfileNode) error {
		if err := n.want(1, "one value; quote a value that has spaces"); err != nil {
			return err
		}
		*field = n.args[0]
		return nil
	}
}

func words(field *[]string) option {
	return func(n *caddyfileNode) error {
		*field = append(*field, n.args...)
		return n.want(max(len(n.args), 1), "one or more values")
	}
}

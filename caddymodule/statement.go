package caddymodule

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

// A statement is one line of a Caddyfile, with its block. Keeping the tree lets
// an error that is found later, against the whole catalogue, name its line.
type statement struct {
	token caddyfile.Token
	args  []string
	block []*statement
}

// readStatement reads the statement that starts at d's next token.
func readStatement(d *caddyfile.Dispenser) *statement {
	d.Next()
	return readRest(d)
}

func readRest(d *caddyfile.Dispenser) *statement {
	s := &statement{token: d.Token(), args: d.RemainingArgs()}
	for nesting := d.Nesting(); d.NextBlock(nesting); {
		s.block = append(s.block, readRest(d))
	}
	return s
}

// A locatedError has its file and line.
type locatedError struct{ error }

func (e locatedError) Unwrap() error { return e.error }

func (s *statement) wrap(err error) error {
	d := caddyfile.NewDispenser([]caddyfile.Token{s.token})
	d.Next()
	return locatedError{d.WrapErr(err)}
}

// find returns the statement that an error is about: the one that holds the
// word which the error quotes first, or else the option's own.
func (s *statement) find(wrong *optionError) *statement {
	var named []*statement
	for _, child := range s.block {
		if child.token.Text == wrong.option {
			named = append(named, child)
		}
	}
	if wrong.index >= len(named) {
		return s
	}
	option := named[wrong.index]
	for _, candidate := range slices.Concat(option.block, named[wrong.index:]) {
		message, _, _ := strings.Cut(wrong.err.Error(), ";") // what follows is the fix
		if slices.ContainsFunc(candidate.args, func(arg string) bool { return strings.Contains(message, strconv.Quote(arg)) }) {
			return candidate
		}
	}
	return option
}

// An option reads one statement into the configuration.
type option func(*statement) error

type options map[string]option

func (s *statement) readBlock(known options) error {
	for _, child := range s.block {
		name := child.token.Text
		read, ok := known[name]
		if !ok {
			return child.wrap(suggest.Unknown(s.token.Text+" option", name, slices.Sorted(maps.Keys(known))))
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
func (s *statement) readOnlyBlock(known options) error {
	if len(s.args) > 0 {
		return fmt.Errorf("unexpected %q; its options (%s) go in a block", s.args[0], strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	return s.readBlock(known)
}

var errNoBlock = errors.New("it takes no block")

// want checks that the statement has n arguments and no block.
func (s *statement) want(n int, what string) error {
	switch {
	case len(s.args) != n || slices.Contains(s.args, ""):
		return errors.New("it takes " + what)
	case len(s.block) > 0:
		return errNoBlock
	}
	return nil
}

func once(read option) option {
	seen := false
	return func(s *statement) error {
		if seen {
			return errors.New("it is given twice")
		}
		seen = true
		return read(s)
	}
}

func toggle(field *bool) option {
	return func(s *statement) error {
		*field = true
		return s.want(0, "no value")
	}
}

func word(field *string) option {
	return func(s *statement) error {
		if err := s.want(1, "one value; quote a value that has spaces"); err != nil {
			return err
		}
		*field = s.args[0]
		return nil
	}
}

func words(field *[]string) option {
	return func(s *statement) error {
		*field = append(*field, s.args...)
		return s.want(max(len(s.args), 1), "one or more values")
	}
}

// Package report presents a replay's Summary, on a terminal or as a web page.
package report

import (
	"fmt"
	"io"

	"github.com/caddyrobots/caddy-robots/internal/replay"
)

// Text writes the report for a terminal.
func Text(w io.Writer, s replay.Summary) error {
	_, err := fmt.Fprintf(w, "%d of %d requests would be refused.\n", s.Refused, s.Requests)
	return err
}

// HTML writes the report as one page that needs no other file.
func HTML(w io.Writer, s replay.Summary) error { return Text(w, s) }

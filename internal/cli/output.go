package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/caddyrobots/caddy-robots/internal/printable"
)

// A result is what a command found. Its fields are the command's JSON.
type result interface {
	writeText(t *table)
}

// print writes a result in the form that the flags ask for.
func (a *app) print(cmd *cobra.Command, r result) error {
	if a.json {
		return writeJSON(cmd.OutOrStdout(), r)
	}
	var text bytes.Buffer
	t := table{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	r.writeText(&t)
	t.w.Flush()
	_, err := text.WriteTo(cmd.OutOrStdout())
	return err
}

// report prints a result, and ends with status 1 if it found something.
func (a *app) report(cmd *cobra.Command, r result, found bool) error {
	return cmp.Or(a.print(cmd, r), foundIf(found))
}

// writeJSON escapes every character that could drive or confuse a terminal.
// The encoder alone leaves C1 controls and bidirectional marks as they are.
func writeJSON[T any](w io.Writer, v T) error {
	var encoded, safe bytes.Buffer
	enc := json.NewEncoder(&encoded)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r == '\n' || unicode.IsPrint(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}

// A table is the only way to the terminal, so nothing read from a file can drive it.
type table struct{ w *tabwriter.Writer }

// row writes one line. Its cells line up with those of the rows next to it.
func (t *table) row(cells ...string) {
	shown := make([]string, len(cells))
	for i, cell := range cells {
		shown[i] = printable.Text(cell)
	}
	fmt.Fprintln(t.w, strings.TrimRight(strings.Join(shown, "\t"), "\t"))
}

// rows writes each text under the same label.
func (t *table) rows(label string, texts []string) {
	for _, text := range texts {
		t.row(label, text)
	}
}

// tell writes an error or a remark to standard error.
func tell(cmd *cobra.Command, message string) {
	fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", cmd.CommandPath(), printable.Text(message))
}

// printableLines is printable.Text for text whose lines and tabs must stay.
func printableLines(s string) string {
	return regexp.MustCompile(`[^\n\t]+`).ReplaceAllStringFunc(strings.ReplaceAll(s, "\r\n", "\n"), printable.Text)
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// orEmpty makes a nil list [] in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

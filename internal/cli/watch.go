package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/caddyrobots/caddy-robots/internal/cli/accesslog"
	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/cli/report"
)

const redrawInterval = time.Second

// These are xterm's codes, which every terminal in use has adopted.
const (
	enterScreen = "\x1b[?1049h" // switches to a screen with no scrollback
	leaveScreen = "\x1b[?1049l"
	goHome      = "\x1b[H"
	clearLine   = "\x1b[2K"
	clearBelow  = "\x1b[J"
)

var errInterrupted = errors.New("interrupted")

// watchLogs reads the logs, and redraws the report until they end or the user presses Ctrl-C.
func watchLogs(cmd *cobra.Command, r *replay.Replay, logs []string, summary func() replay.Summary) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ticker := time.NewTicker(redrawInterval)
	defer ticker.Stop()

	out := cmd.OutOrStdout()
	draw := appendReports(out)
	if terminal, ok := out.(*os.File); ok && isTerminal(terminal) && os.Getenv("TERM") != "dumb" {
		fmt.Fprint(terminal, enterScreen)
		defer fmt.Fprint(terminal, leaveScreen)
		draw = func(s replay.Summary) error { return drawScreen(terminal, s) }
		if err := draw(summary()); err != nil {
			return err
		}
	}
	err := readEach(cmd, r, logs, func(log io.Reader) io.Reader {
		return &watchedLog{ctx: ctx, log: log, ticks: ticker.C, redraw: func() error { return draw(summary()) }}
	})
	if errors.Is(err, errInterrupted) || errors.Is(err, accesslog.ErrEmpty) {
		return nil
	}
	return err
}

func drawScreen(terminal *os.File, s replay.Summary) error {
	width, height, err := term.GetSize(int(terminal.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	lines := report.Screen(s, width, height-2)
	const hint = "Watching. Ctrl-C prints the whole report."
	lines = append(lines, "", hint[:min(len(hint), width-1)])
	_, err = io.WriteString(terminal, goHome+clearLine+strings.Join(lines, "\n"+clearLine)+clearBelow)
	return err
}

// appendReports returns a way of drawing for a pipe or a file: the whole report, whenever it has changed.
func appendReports(out io.Writer) func(replay.Summary) error {
	var last string
	return func(s replay.Summary) error {
		var text strings.Builder
		if err := report.Text(&text, s); err != nil || text.String() == last {
			return err
		}
		last = text.String()
		_, err := io.WriteString(out, last+"\n")
		return err
	}
}

// A watchedLog redraws the report while the replay waits for more of the log.
// The replay is at rest then, so it needs no lock.
type watchedLog struct {
	ctx    context.Context
	log    io.Reader
	ticks  <-chan time.Time
	redraw func() error
	buffer [64 << 10]byte // a read that is abandoned must not write to the caller's
}

func (w *watchedLog) Read(p []byte) (int, error) {
	if w.ctx.Err() != nil {
		return 0, errInterrupted
	}
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = w.log.Read(w.buffer[:min(len(p), len(w.buffer))])
		done <- err
	}()
	for {
		select {
		case err := <-done:
			return copy(p, w.buffer[:n]), err
		case <-w.ctx.Done():
			return 0, errInterrupted
		case <-w.ticks:
			if err := w.redraw(); err != nil {
				return 0, err
			}
		}
	}
}

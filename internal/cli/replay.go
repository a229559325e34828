package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/cli/replay"
	"github.com/caddyrobots/caddy-robots/internal/cli/report"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/printable"
)

const unknownSize = -1

type replayFlags struct {
	robots, html, since string
	watch               bool
}

func (a *app) replayCommand() *cobra.Command {
	var flags replayFlags
	cmd := &cobra.Command{
		Use:   "replay --robots FILE|URL [--html REPORT] [--since WHEN] [--watch] LOG...",
		Short: "Says who costs the most and who would have been refused, from access logs",
		Long: `Judges the requests in access logs by today's robots.txt. It says who would
have been refused and by which line, and which clients, addresses and URLs cost
the most. If it finds a swarm of scrapers, it gives a block for the Caddyfile
that stops it.

It reads the logs of Apache, nginx, Caddy, IIS, Traefik, Nginx Proxy Manager,
CloudFront, AWS load balancers and Cloudflare. They may be compressed, and may
come through journalctl, syslog, Docker or Kubernetes. With no LOG, or with -,
it reads standard input. Where a log names hosts, --host picks one's requests.

Exit status: 0 nothing refused, 1 any refused, 2 could not run.`,
		Example: `  caddy robots replay --robots robots.txt access.log access.log.*.gz
  caddy robots replay --config Caddyfile --robots https://example.com --html report.html access.log
  journalctl -u caddy | caddy robots replay --robots robots.txt --since 7d
  tail -F access.log | caddy robots replay --robots robots.txt --watch`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.replay(cmd, flags, args) },
	}
	cmd.Flags().StringVar(&flags.robots, "robots", "", robotsUsage)
	cmd.Flags().StringVar(&flags.html, "html", "", "Also write a self-contained web page to this `REPORT` file")
	cmd.Flags().StringVar(&flags.since, "since", "", "Leave out requests before `WHEN`: an age such as 24h or 7d, a date or a time")
	cmd.Flags().BoolVar(&flags.watch, "watch", false, "Redraw the text report while reading, as from tail -F")
	return cmd
}

func (a *app) replay(cmd *cobra.Command, flags replayFlags, logs []string) error {
	if len(logs) == 0 {
		if f, ok := cmd.InOrStdin().(*os.File); ok && isTerminal(f) {
			return usageError(cmd, "name at least one access log, or pipe one in")
		}
		logs = []string{stdinArg}
	}
	if flags.robots == stdinArg && slices.Contains(logs, stdinArg) {
		return errors.New("standard input can hold the rules or a log, not both")
	}
	if flags.watch && a.json {
		return usageError(cmd, "--watch redraws the text report, so it cannot go with --json")
	}
	since, err := parseSince(flags.since, time.Now())
	if err != nil {
		return err
	}
	site, err := a.replaySite()
	if err != nil {
		return err
	}
	// A mistake in the last argument should not wait for the first log to be read.
	size, err := totalSize(logs)
	if err != nil {
		return err
	}
	if flags.html != "" {
		if err := checkReportPath(cmd, flags.html, append([]string{flags.robots, a.config, site.RulesName}, logs...)); err != nil {
			return err
		}
	}
	file, err := requireRules(cmd, site, flags.robots)
	if err != nil {
		return err
	}

	r := replay.New(file.site, replay.Options{Host: a.host, Since: since, RulesName: file.name})
	summary := func() replay.Summary {
		s := r.Summary()
		for _, note := range file.notes {
			s.Warnings = append(s.Warnings, printable.Text(note))
		}
		return s
	}
	if flags.watch {
		if size != unknownSize {
			defer tell(cmd, "--watch stops at the end of a file; to follow one, pipe it in from tail -F")
		}
		err = watchLogs(cmd, r, logs, summary)
	} else {
		err = readLogs(cmd, r, logs, size)
	}
	if err != nil {
		return err
	}
	return a.present(cmd, summary(), flags.html)
}

// replaySite lets --host stand without --config, since it also picks a log's lines.
func (a *app) replaySite() (Site, error) {
	if a.config == "" {
		return Site{Policy: policy.Default()}, nil
	}
	return a.site()
}

func (a *app) present(cmd *cobra.Command, summary replay.Summary, htmlPath string) error {
	var err error
	if a.json {
		err = writeJSON(cmd.OutOrStdout(), summary)
	} else {
		err = report.Text(cmd.OutOrStdout(), summary)
	}
	if err != nil {
		return err
	}
	if htmlPath != "" {
		if err := writeWhole(htmlPath, func(w io.Writer) error { return report.HTML(w, summary) }); err != nil {
			return fmt.Errorf("cannot write %s: %w", htmlPath, cause(err))
		}
		tell(cmd, "wrote "+htmlPath)
	}
	return foundIf(summary.Refused > 0)
}

// totalSize checks that each log is there, and adds up their sizes if it can.
func totalSize(logs []string) (int64, error) {
	total, known := int64(0), true
	for i, log := range logs {
		switch {
		case isURL(log):
			return 0, fmt.Errorf("%s is a URL; a log must be a file, or - for standard input", log)
		case slices.Contains(logs[:i], log):
			return 0, fmt.Errorf("%s is given twice, which would count its requests twice", log)
		case log == stdinArg:
			known = false
			continue
		}
		info, err := stat(log)
		if err != nil {
			return 0, err
		}
		total, known = total+info.Size(), known && info.Mode().IsRegular()
	}
	if !known {
		return unknownSize, nil
	}
	return total, nil
}

// readLogs shows its progress on a terminal.
func readLogs(cmd *cobra.Command, r *replay.Replay, logs []string, size int64) error {
	progress := io.Discard
	if isTerminal(cmd.ErrOrStderr()) && size != 0 {
		bar := progressbar.NewOptions64(size,
			progressbar.OptionSetWriter(cmd.ErrOrStderr()), progressbar.OptionSetDescription("Reading"),
			progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
		defer func() { _ = bar.Finish() }()
		progress = meter{bar}
	}
	return readEach(cmd, r, logs, func(log io.Reader) io.Reader { return io.TeeReader(log, progress) })
}

// readEach passes over an empty log, as rotation leaves, unless all are empty.
func readEach(cmd *cobra.Command, r *replay.Replay, logs []string, through func(io.Reader) io.Reader) error {
	empty := 0
	for _, log := range logs {
		name, f, err := open(cmd, log)
		if err != nil {
			return err
		}
		err = r.Read(name, through(f))
		f.Close()
		if errors.Is(err, replay.ErrEmpty) {
			if empty++; empty < len(logs) {
				continue
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A meter hides the bar's errors, such as the one for a live log that outgrows its size.
type meter struct{ bar *progressbar.ProgressBar }

func (m meter) Write(p []byte) (int, error) {
	_ = m.bar.Add(len(p))
	return len(p), nil
}

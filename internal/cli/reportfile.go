package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/cli/report"
)

// checkReportPath says, before any log is read, why a report may not go to path.
func checkReportPath(cmd *cobra.Command, path string, inputs []string) error {
	if path == stdinArg {
		return errors.New("--html needs a file name, such as report.html")
	}
	if dir, err := os.Stat(filepath.Dir(path)); err != nil || !dir.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	isOld := func(input string) bool {
		info, err := os.Stat(input)
		if f, ok := cmd.InOrStdin().(*os.File); ok && input == stdinArg {
			info, err = f.Stat()
		}
		return err == nil && os.SameFile(info, old)
	}
	switch {
	case !old.Mode().IsRegular():
		return fmt.Errorf("%s is not a file; give --html a name such as report.html", path)
	case slices.ContainsFunc(inputs, isOld):
		return fmt.Errorf("%s is one of the inputs; give --html another name", path)
	case old.Size() > 0 && !isReport(path):
		// A slip such as "--html *.log" would otherwise destroy a log or a page.
		return fmt.Errorf("%s exists and is not an earlier report; give --html another name", path)
	}
	return nil
}

func isReport(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return report.IsHTML(f)
}

// writeWhole replaces the file at path only once all of the new one is written.
func writeWhole(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// os.CreateTemp would ignore the umask, and leave a report that a web server cannot read.
	f, err := os.Create(filepath.Join(filepath.Dir(path), ".robots-"+rand.Text()))
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(write(f), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

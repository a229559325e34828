// Package integration tests the built binary from outside, on loopback,
// in front of real origins.
package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	// Makes "go test" run these tests again whenever the module changes.
	_ "github.com/caddyrobots/caddy-robots"
)

// binary is the Caddy under test: $ROBOTS_CADDY, or else a fresh build of cmd/caddy.
var binary = os.Getenv("ROBOTS_CADDY")

func TestMain(m *testing.M) {
	if binary == "" {
		dir, err := os.MkdirTemp("", "caddy-robots")
		if err == nil {
			defer os.RemoveAll(dir)
			err = build(dir)
		}
		if err != nil {
			panic(err)
		}
	}
	m.Run()
}

func build(dir string) error {
	binary = filepath.Join(dir, "caddy.exe") // Windows needs the extension, and others do not mind
	args := []string{"build", "-o", binary}
	if raceDetector() {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "../cmd/caddy")...).CombinedOutput(); err != nil {
		return fmt.Errorf("building Caddy: %w\n%s", err, out)
	}
	return nil
}

func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

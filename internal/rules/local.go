package rules

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// Local is a site's own robots.txt, which then serves every host.
// The zero Local leaves each host its origin's.
type Local struct {
	File, Text string
}

// Name returns the file's path, "rules" for text, or "" for neither.
func (l Local) Name() string {
	if l.Text != "" {
		return "rules"
	}
	return l.File
}

// Read returns the rules, or an error that says where the file was looked for.
func (l Local) Read() ([]byte, error) {
	answer := l.answer()
	if answer.Result != source.Failed {
		return answer.Body, nil
	}
	if dir, err := os.Getwd(); err == nil && !filepath.IsAbs(l.File) {
		answer.Problem += " (a relative path starts at the working directory, " + dir + ")"
	}
	return nil, fmt.Errorf("file: %s", answer.Problem)
}

func (l Local) answer() source.Answer {
	if l.File != "" {
		return source.ReadFile(l.File)
	}
	return source.Answer{Result: source.Found, Body: []byte(strings.TrimSuffix(l.Text, "\n") + "\n")}
}

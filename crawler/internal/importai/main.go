// Command importai writes the crawler package's ai.txt from a copy of the
// ai.robots.txt project. It takes names and purposes, and none of its prose.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"strings"
)

func main() {
	from := flag.String("from", "", "a folder that holds the project's robots.json and LICENSE")
	output := flag.String("o", "ai.txt", "the file to write")
	flag.Parse()
	log.SetFlags(0)
	if *from == "" {
		log.Fatal("importai: -from is required")
	}
	text, err := convert(os.DirFS(*from))
	if err == nil {
		err = os.WriteFile(*output, []byte(text), 0o644)
	}
	if err != nil {
		log.Fatalf("importai: from %s: %v", *from, err)
	}
}

const heading = `# Written by go generate; do not edit. To correct a client, add it to reviewed.txt.
#
# Names and purposes derived from ai.robots.txt (github.com/ai-robots-txt/ai.robots.txt),
# by its contributors, under this licence:
#
`

// convert returns the text of ai.txt.
func convert(project fs.FS) (string, error) {
	data, err := fs.ReadFile(project, "robots.json")
	if err != nil {
		return "", err
	}
	var clients map[string]client
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &clients); err != nil {
		return "", fmt.Errorf("robots.json: %w", err)
	}
	lines, err := catalogLines(clients)
	if err != nil {
		return "", fmt.Errorf("robots.json: %w", err)
	}
	licence, err := fs.ReadFile(project, "LICENSE")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	out.WriteString(heading)
	for line := range strings.Lines(string(licence)) {
		fmt.Fprintln(&out, strings.TrimSpace("# "+line))
	}
	fmt.Fprintf(&out, "\n%s\n", strings.Join(lines, "\n"))
	return out.String(), nil
}

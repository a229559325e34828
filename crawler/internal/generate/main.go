// Command generate writes one of the crawler package's imported files. It takes
// names and purposes from a public list, and none of its prose.
//
//	generate importai FOLDER FILE      from a copy of the ai.robots.txt project
//	generate importnames VERSION FILE  from the npm package crawler-user-agents
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	heading     = "# Written by go generate; do not edit. To correct a client, add it to reviewed.txt.\n#\n# %s, under this licence:\n#\n"
	aiCredit    = "Names and purposes derived from ai.robots.txt (github.com/ai-robots-txt/ai.robots.txt),\n# by its contributors"
	namesCredit = "Names and categories derived from crawler-user-agents %s,\n# by Martin Monperrus and its contributors"
)

func main() {
	log.SetFlags(0)
	importers := map[string]func(from string) (string, error){"importai": importAI, "importnames": importNames}
	if len(os.Args) != 4 || importers[os.Args[1]] == nil {
		log.Fatal("usage: generate importai FOLDER FILE, or generate importnames VERSION FILE")
	}
	text, err := importers[os.Args[1]](os.Args[2])
	if err == nil {
		err = os.WriteFile(os.Args[3], []byte(text), 0o644)
	}
	if err != nil {
		log.Fatalf("%s from %s: %v", os.Args[1], os.Args[2], err)
	}
}

func importAI(folder string) (string, error) {
	return convert(os.DirFS(folder), "robots.json", aiCredit, aiLines)
}

// importNames fetches the package with npm. None of its code is run.
func importNames(version string) (string, error) {
	const name = "crawler-user-agents"
	dir, err := os.MkdirTemp("", name)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if out, err := exec.Command("npm", "install", "--ignore-scripts", "--no-audit", "--prefix", dir, name+"@"+version).CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm install: %w\n%s", err, out)
	}
	return convert(os.DirFS(filepath.Join(dir, "node_modules", name)), name+".json", fmt.Sprintf(namesCredit, version), catalogLines)
}

// convert returns the catalogue's lines for a project's JSON file, below its credit and licence.
func convert[List any](project fs.FS, file, credit string, linesOf func(List) ([]string, error)) (string, error) {
	data, err := fs.ReadFile(project, file)
	if err != nil {
		return "", err
	}
	var list List
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &list); err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	lines, err := linesOf(list)
	if err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	licence, err := fs.ReadFile(project, "LICENSE")
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf(heading, credit)
	for line := range strings.Lines(string(licence)) {
		text += strings.TrimSpace("# "+line) + "\n"
	}
	return text + "\n" + strings.Join(lines, "\n") + "\n", nil
}

// Command importnames writes the crawler package's imported.txt from the npm
// package crawler-user-agents, which it fetches with npm.
package main

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const npmPackage = "crawler-user-agents"

func main() {
	version := flag.String("version", "", "the version of "+npmPackage)
	output := flag.String("o", "imported.txt", "the file to write")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*version, *output); err != nil {
		log.Fatal("importnames: ", err)
	}
}

func run(version, output string) error {
	if version == "" {
		return errors.New("-version is required")
	}
	files, err := fetch(version)
	if err != nil {
		return err
	}
	var records []record
	if err := json.Unmarshal(files["package/"+npmPackage+".json"], &records); err != nil {
		return fmt.Errorf("reading the list: %w", err)
	}
	lines, err := catalogLines(records)
	if err != nil {
		return err
	}

	var out strings.Builder
	fmt.Fprintf(&out, "# Written by go generate; do not edit. To correct a client, add it to reviewed.txt.\n#\n")
	fmt.Fprintf(&out, "# Names and categories derived from %s %s,\n", npmPackage, version)
	fmt.Fprintf(&out, "# by Martin Monperrus and its contributors, under this licence:\n#\n")
	for line := range strings.Lines(string(files["package/LICENSE"])) {
		fmt.Fprintln(&out, strings.TrimSpace("# "+line))
	}
	fmt.Fprintf(&out, "\n%s\n", strings.Join(lines, "\n"))
	return os.WriteFile(output, []byte(out.String()), 0o644)
}

// fetch returns the package's files by path. None of its code is run.
func fetch(version string) (map[string][]byte, error) {
	dir, err := os.MkdirTemp("", "importnames")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	pack := exec.Command("npm", "pack", "--ignore-scripts", "--loglevel=error", npmPackage+"@"+version)
	pack.Dir, pack.Stderr = dir, os.Stderr
	name, err := pack.Output()
	if err != nil {
		return nil, fmt.Errorf("npm pack: %w", err)
	}
	tarball, err := os.Open(filepath.Join(dir, strings.TrimSpace(string(name))))
	if err != nil {
		return nil, err
	}
	defer tarball.Close()
	return unpack(tarball)
}

func unpack(tarball io.Reader) (map[string][]byte, error) {
	plain, err := gzip.NewReader(tarball)
	if err != nil {
		return nil, err
	}
	files := make(map[string][]byte)
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if files[header.Name], err = io.ReadAll(archive); err != nil {
			return nil, err
		}
	}
}

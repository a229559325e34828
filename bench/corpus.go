package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// readCorpus returns a gzipped file of the folder $ROBOTS_CORPUS, decompressed.
func readCorpus(name string) ([]byte, error) {
	dir := os.Getenv("ROBOTS_CORPUS")
	if dir == "" {
		return nil, fmt.Errorf("%w: set ROBOTS_CORPUS to a folder that holds %s", errSkipped, name)
	}
	f, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func realPages() ([][]byte, error) {
	data, err := readCorpus("pages.tar.gz")
	if err != nil {
		return nil, err
	}
	var pages [][]byte
	for archive := tar.NewReader(bytes.NewReader(data)); ; {
		if _, err := archive.Next(); errors.Is(err, io.EOF) && len(pages) > 0 {
			return pages, nil
		} else if err != nil {
			return nil, err
		}
		page, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		if len(page) > 0 {
			pages = append(pages, page)
		}
	}
}

// realBrowsers returns the headers that their source labels as people's.
func realBrowsers() ([]string, error) {
	data, err := readCorpus("user-agents.tsv.gz")
	var headers []string
	for line := range strings.SplitSeq(string(data), "\n") {
		if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 && fields[0] == "person" {
			headers = append(headers, fields[2])
		}
	}
	return headers, err
}

package source

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// ReadFile returns the answer that a local file gives.
func ReadFile(path string) Answer {
	body, err := readFile(path)
	if err != nil {
		return Answer{Problem: err.Error()}
	}
	return Answer{Result: Found, Body: body}
}

func readFile(path string) ([]byte, error) {
	// Opening a pipe would block, and a device may never end.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a folder or a device, not a file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	body, err := io.ReadAll(io.LimitReader(f, MaxBody))
	return bytes.Clone(body), err
}

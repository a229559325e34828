package source

import (
	"bytes"
	"io"
	"os"
)

// ReadFile returns the answer that a local file gives.
func ReadFile(path string) Answer {
	// Opening a pipe would block, and a device may never end.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return Answer{Problem: path + " is a folder or a device, not a file"}
	}
	f, err := os.Open(path)
	if err != nil {
		return Answer{Problem: err.Error()}
	}
	defer f.Close()
	body, err := io.ReadAll(io.LimitReader(f, MaxBody))
	if err != nil {
		return Answer{Problem: err.Error()}
	}
	return Answer{Result: Found, Body: bytes.Clone(body)}
}

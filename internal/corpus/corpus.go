// Package corpus opens the outside test data, which is not in the repository.
package corpus

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Open returns the named file of the folder $ROBOTS_CORPUS, decompressed.
// It skips the test when the variable is not set.
func Open(tb testing.TB, name string) io.Reader {
	tb.Helper()
	dir := os.Getenv("ROBOTS_CORPUS")
	if dir == "" {
		tb.Skipf("set ROBOTS_CORPUS to a folder that holds %s", name)
	}
	f, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { f.Close() })
	if !strings.HasSuffix(name, ".gz") {
		return f
	}
	r, err := gzip.NewReader(f)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

// Rows returns the rows of a JSON Lines file, of which there is at least one.
func Rows[Row any](tb testing.TB, name string) []Row {
	tb.Helper()
	var rows []Row
	for dec := json.NewDecoder(Open(tb, name)); dec.More() || rows == nil; {
		var row Row
		if err := dec.Decode(&row); err != nil {
			tb.Fatalf("%s: %v", name, err)
		}
		rows = append(rows, row)
	}
	return rows
}

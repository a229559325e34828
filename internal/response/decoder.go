package response

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/caddyrobots/caddy-robots/internal/coding"
)

// A decoder turns a decompressor, which pulls, into a writer. It is a
// coroutine: a goroutine behind a pipe would race with the proxy's flushes.
type decoder struct {
	resume func() (struct{}, bool)
	stop   func()
	pause  func(struct{}) bool

	input []byte
	ended bool
	err   error
}

var errStopped = errors.New("the response was abandoned")

func newDecoder(dst io.Writer, c coding.Coding) *decoder {
	d := new(decoder)
	d.resume, d.stop = iter.Pull(func(yield func(struct{}) bool) {
		d.pause = yield
		if err := c.Decode(dst, d); err != nil {
			d.err = fmt.Errorf("decoding %s: %w", c, err)
		}
	})
	return d
}

// Read gives the decompressor what Write was given, and pauses it for more.
func (d *decoder) Read(p []byte) (int, error) {
	for len(d.input) == 0 {
		if d.ended {
			return 0, io.EOF
		}
		if !d.pause(struct{}{}) {
			return 0, errStopped
		}
	}
	n := copy(p, d.input)
	d.input = d.input[n:]
	return n, nil
}

func (d *decoder) Write(p []byte) (int, error) {
	d.input = p
	d.resume()
	d.input = nil
	if d.err != nil {
		return 0, d.err
	}
	return len(p), nil
}

func (d *decoder) Close() error {
	d.ended = true
	d.resume()
	return d.err
}

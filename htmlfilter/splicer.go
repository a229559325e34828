package htmlfilter

import "io"

// A splicer copies its input to dst in slices as large as it can, and lets its
// user cut and insert on the way. Positions count from the start of the input.
type splicer struct {
	dst io.Writer
	err error // dst's first

	done  int64  // everything before this position is written or cut
	held  []byte // from done up to chunk
	chunk []byte // what is left of the current Write

	wide   bool  // the input was UTF-16 before it was narrowed
	offset int64 // done, in bytes of the original input
}

func (s *splicer) end() int64 { return s.done + int64(len(s.held)+len(s.chunk)) }

// advance writes the input up to the position to, or cuts it.
func (s *splicer) advance(to int64, cut bool) {
	n := int(to - s.done)
	s.done = to
	if k := min(n, len(s.held)); k > 0 {
		s.release(s.held[:k], cut)
		s.held = s.held[:copy(s.held, s.held[k:])]
		n -= k
	}
	s.release(s.chunk[:n], cut)
	s.chunk = s.chunk[n:]
}

func (s *splicer) release(p []byte, cut bool) {
	if s.wide {
		s.offset += wideLen(p)
	} else {
		s.offset += int64(len(p))
	}
	if !cut {
		s.write(p)
	}
}

func (s *splicer) write(p []byte) {
	if s.err != nil || len(p) == 0 {
		return
	}
	n, err := s.dst.Write(p)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	s.err = err
}

// peek returns input that is not yet done. It is valid until the next advance.
func (s *splicer) peek(from, to int64) []byte {
	i, j := int(from-s.done), int(to-s.done)
	if n := len(s.held); i >= n {
		return s.chunk[i-n : j-n]
	}
	s.hold(max(0, j-len(s.held)))
	return s.held[i:j]
}

// hold copies the next n bytes of chunk, so that they outlive the Write.
func (s *splicer) hold(n int) {
	s.held = append(s.held, s.chunk[:n]...)
	s.chunk = s.chunk[n:]
}

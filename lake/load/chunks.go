package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/memory"
)

const (
	chunkBytes = 1 << 20
	padding    = 8 // Lets a scanner load a word at any byte.
)

// chunk is whole records. Its text ends with a line break, and has spare capacity for padding.
type chunk struct {
	text []byte
	line int64 // Of its first byte.
	last bool
}

var chunkPool = sync.Pool{New: func() any { return new(chunk) }}

// chunks cuts text that starts at a line. whole returns how many leading bytes are whole records.
func chunks(in *input, r io.Reader, line int64, size int, whole func([]byte) int) iter.Seq2[*chunk, error] {
	return func(yield func(*chunk, error) bool) {
		var rest []byte
		for last := false; !last; {
			c, _ := chunkPool.Get().(*chunk)
			c.text = append(c.text[:0], rest...)
			end := 0
			for end == 0 && !last {
				if len(c.text) > MaxRecordBytes {
					yield(nil, fmt.Errorf("%s, line %d: the row is longer than the limit of %s; is a quotation mark not closed?",
						in.name, line, memory.FormatSize(MaxRecordBytes)))
					return
				}
				var err error
				c.text, err = readMore(r, c.text, min(max(size, len(c.text)), MaxRecordBytes+1-len(c.text)))
				if last = errors.Is(err, io.EOF); err != nil && !last {
					yield(nil, in.unreadable(err))
					return
				}
				// A final CR may be half of a line end.
				if end = len(c.text); !last {
					end = whole(bytes.TrimSuffix(c.text, []byte{'\r'}))
				}
			}
			rest = append(rest[:0], c.text[end:]...)
			c.line, c.last, line = line, last, line+countLines(c.text[:end])
			if c.text = terminated(c.text[:end]); !yield(c, nil) {
				return
			}
		}
	}
}

// readMore appends n bytes to text, or fewer with an error. Unlike io.ReadFull, it tells the end from truncated gzip.
func readMore(r io.Reader, text []byte, n int) (_ []byte, err error) {
	end := len(text) + n
	text = slices.Grow(text, n+1+padding)
	for len(text) < end && err == nil {
		n, err = r.Read(text[len(text):end])
		text = text[:len(text)+n]
	}
	return text, err
}

func terminated(text []byte) []byte {
	if len(text) > 0 && !isBreak(text[len(text)-1]) {
		text = append(text, '\n')
	}
	return slices.Grow(text, padding)
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// afterBreak returns where the line starts that follows the line end at text[at].
func afterBreak(text []byte, at int) int {
	if text[at] == '\r' && at+1 < len(text) && text[at+1] == '\n' {
		return at + 2
	}
	return at + 1
}

// countLines counts LF, CRLF and CR.
func countLines(text []byte) int64 {
	n := bytes.Count(text, []byte{'\n'})
	for {
		at := bytes.IndexByte(text, '\r')
		if at < 0 {
			return int64(n)
		}
		if text = text[at+1:]; len(text) == 0 || text[0] != '\n' {
			n++
		}
	}
}

func wholeLines(text []byte) int {
	end := len(text)
	for end > 0 && !isBreak(text[end-1]) {
		end--
	}
	return end
}

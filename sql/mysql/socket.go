package mysql

import (
	"errors"
	"net"
	"os"
	"slices"
	"time"
)

const (
	// watchDelay spares short statements the cost of a second goroutine.
	watchDelay = 50 * time.Millisecond
	// mostAhead bounds what is kept of the bytes that a client sends while its statement runs.
	mostAhead  = 1 << 20
	writeBytes = 64 << 10
)

// socket is a client's connection below TLS. It limits how long a write may wait, and notices when the client leaves.
type socket struct {
	net.Conn
	patience time.Duration
	gone     func()

	watcher *time.Timer
	watched chan struct{}
	ahead   []byte
}

func (s *socket) Read(p []byte) (int, error) {
	if len(s.ahead) == 0 {
		s.ahead = nil
		return s.Conn.Read(p)
	}
	n := copy(p, s.ahead)
	s.ahead = s.ahead[n:]
	return n, nil
}

func (s *socket) Write(p []byte) (written int, _ error) {
	for part := range slices.Chunk(p, writeBytes) {
		_ = s.SetWriteDeadline(time.Now().Add(s.patience))
		n, err := s.Conn.Write(part)
		if written += n; err != nil {
			s.gone()
			return written, err
		}
	}
	return written, nil
}

// watch calls gone if the client leaves before unwatch. Nothing else may read until then.
func (s *socket) watch() {
	_ = s.SetReadDeadline(time.Time{})
	if s.watcher != nil {
		s.watcher.Reset(watchDelay)
		return
	}
	s.watched = make(chan struct{}, 1)
	s.watcher = time.AfterFunc(watchDelay, s.readAhead)
}

func (s *socket) unwatch() {
	if !s.watcher.Stop() {
		s.interruptRead()
		<-s.watched
	}
}

// readAhead reads on past data, because a client may say goodbye before it closes.
func (s *socket) readAhead() {
	defer func() { s.watched <- struct{}{} }()
	var buffer [4096]byte
	for len(s.ahead) < mostAhead {
		n, err := s.Conn.Read(buffer[:])
		if s.ahead = append(s.ahead, buffer[:n]...); errors.Is(err, os.ErrDeadlineExceeded) {
			return
		} else if err != nil {
			s.gone()
			return
		}
	}
}

func (s *socket) interruptRead() { _ = s.SetReadDeadline(time.Unix(1, 0)) }

package schedule

import (
	"context"
	"os"
	"runtime"
	"sync"
)

// line holds the workers that have had their slice, and lets them go on in order whenever a core has nothing else to do.
//
// Go's own scheduler would not do: it preempts only every 10 ms, and it looks at the network no more often than that
// while any goroutine is runnable, as one that calls [runtime.Gosched] still is.
type line struct {
	cores int

	mu         sync.Mutex
	young, old []chan struct{}
	moving     bool
}

func (l *line) wait(ctx context.Context, young bool) {
	turn := make(chan struct{})
	l.mu.Lock()
	if young {
		l.young = append(l.young, turn)
	} else {
		l.old = append(l.old, turn)
	}
	if !l.moving {
		l.moving = true
		go l.move()
	}
	l.mu.Unlock()
	select {
	case <-turn:
	case <-ctx.Done():
	}
}

func (l *line) move() {
	for more := true; more; more = l.advance() {
		awaitPoll()
	}
}

// advance releases a worker for each core, short statements first, and always one of a long statement.
func (l *line) advance() (more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	young := release(&l.young, l.cores)
	release(&l.old, max(l.cores-young, 1))
	l.moving = len(l.young)+len(l.old) > 0
	return l.moving
}

func release(waiting *[]chan struct{}, most int) int {
	n := min(most, len(*waiting))
	for _, turn := range (*waiting)[:n] {
		close(turn)
	}
	*waiting = (*waiting)[n:]
	return n
}

// bell is a pipe that only the runtime's poller can hear.
var bell struct {
	sync.Mutex
	read, write *os.File
}

// awaitPoll returns once the runtime has polled the network, which a core does when it runs out of goroutines.
func awaitPoll() {
	if ringBell() != nil { // Not every system can poll a pipe.
		runtime.Gosched()
	}
}

func ringBell() (err error) {
	bell.Lock()
	defer bell.Unlock()
	if bell.read == nil {
		if bell.read, bell.write, err = os.Pipe(); err != nil {
			return err
		}
	}
	raw, err := bell.read.SyscallConn()
	if err != nil {
		return err
	}
	var sound [1]byte
	rung := 0
	err = raw.Read(func(uintptr) (done bool) {
		if rung > 0 {
			return true
		}
		rung, _ = bell.write.Write(sound[:])
		return rung == 0
	})
	if rung > 0 {
		_, _ = bell.read.Read(sound[:])
	}
	return err
}

package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/sql"
)

const (
	progressDelay    = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// progress is a line on standard error, if that is a terminal, which shows the advance of long work.
type progress struct {
	start time.Time

	mutex  sync.Mutex
	timer  *time.Timer // Nil when there is nothing more to draw.
	status func() string
	drawn  bool
}

func startProgress(status func() string) *progress {
	p := &progress{start: time.Now(), status: status}
	if isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.timer = time.AfterFunc(progressDelay, p.draw)
	}
	return p
}

func (p *progress) follow(result *sql.Result) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.status = func() string {
		stats := result.Stats()
		return fmt.Sprintf("%d%% scanned  %s read  %d rows decoded", int(100*stats.Progress), memory.FormatSize(stats.BytesRead), stats.RowsDecoded)
	}
}

func (p *progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer == nil {
		return
	}
	line := fmt.Sprintf("%.1f s  %s", time.Since(p.start).Seconds(), p.status())
	// A line that wrapped could not be erased.
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 {
		line = line[:min(len(line), width-1)]
	}
	fmt.Fprint(os.Stderr, eraseLine+line)
	p.drawn = true
	p.timer.Reset(progressInterval)
}

// stop erases the line for good.
func (p *progress) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer == nil {
		return
	}
	p.timer.Stop()
	if p.timer = nil; p.drawn {
		fmt.Fprint(os.Stderr, eraseLine)
	}
}

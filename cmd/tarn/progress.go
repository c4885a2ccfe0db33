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

// progress is a line on standard error, if that is a terminal, which shows a long statement's advance.
type progress struct {
	start time.Time

	mutex  sync.Mutex
	timer  *time.Timer // Nil when there is nothing more to draw.
	result *sql.Result // Nil while the statement is planned.
	drawn  bool
}

func startProgress() *progress {
	p := &progress{start: time.Now()}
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
	p.result = result
}

func (p *progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer == nil {
		return
	}
	line := fmt.Sprintf("%.1f s  planning", time.Since(p.start).Seconds())
	if p.result != nil {
		stats := p.result.Stats()
		line = fmt.Sprintf("%.1f s  %d%% scanned  %s read  %d rows decoded", time.Since(p.start).Seconds(),
			int(100*stats.Progress), memory.FormatSize(stats.BytesRead), stats.RowsDecoded)
	}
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

package exec

import (
	"context"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/scan"
)

// fileList is what operators need of a [scan.Plan].
type fileList interface {
	Rows() int64
	Bucketing() (scan.Bucketing, error)
	Fetch(ctx context.Context, rowIDs *vector.Vector, fields []int, threads int) ([]*vector.Vector, error)
	readers(request scan.Request) int
	summarise(fields []int, bounded []bool) (known scan.Summary, rest fileList)
	start(ctx context.Context, request scan.Request) (newReader func() reader, stop func(), err error)
}

// reader is a [scan.Reader].
type reader interface {
	Next() (*vector.Batch, error)
	Bucket() int
}

type plannedFiles struct{ *scan.Plan }

func (p plannedFiles) summarise(fields []int, bounded []bool) (scan.Summary, fileList) {
	known, rest := p.Summarise(fields, bounded)
	return known, plannedFiles{rest}
}

// readerBytes returns about what one reader holds: a page of each column.
func readerBytes(request scan.Request) int64 {
	return int64(max(len(request.Fields)+len(request.Conditions), 1)) << 20
}

// readers returns one reader at least, and no more than take half of what other scans leave of half the budget.
func (plannedFiles) readers(request scan.Request) int {
	room := (request.Budget.Limit()/2 - request.Budget.Expect(0)) / 2
	return int(min(int64(request.Threads), max(room/readerBytes(request), 1)))
}

func (p plannedFiles) start(ctx context.Context, request scan.Request) (func() reader, func(), error) {
	bytes := int64(request.Threads) * readerBytes(request)
	request.Budget.Expect(bytes)
	running, err := p.Start(ctx, request)
	if err != nil {
		request.Budget.Expect(-bytes)
		return nil, nil, err
	}
	return func() reader { return running.Reader() }, func() {
		running.Close()
		request.Budget.Expect(-bytes)
	}, nil
}

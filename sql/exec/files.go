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

// readers returns no more readers than fit in a quarter of the budget, but one at least.
func (p plannedFiles) readers(request scan.Request) int {
	const bytesPerField = 1 << 20 // About a page.
	fields := int64(max(len(request.Fields)+len(request.Conditions), 1))
	return int(min(int64(request.Threads), max(request.Budget.Limit()/4/bytesPerField/fields, 1)))
}

func (p plannedFiles) start(ctx context.Context, request scan.Request) (func() reader, func(), error) {
	running, err := p.Start(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	return func() reader { return running.Reader() }, running.Close, nil
}

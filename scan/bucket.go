package scan

import (
	"errors"
	"fmt"
	"sync"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// maxBucketKeys bounds the combinations of values that are hashed to find their buckets.
const maxBucketKeys = 1 << 16

// Bucketing is how rows are spread over fixed buckets.
type Bucketing struct {
	Count    int
	Function string // For [binaryrow.NewBucketer], which is known to accept it with the types of Fields.
	Fields   []int
}

// bucketingOf returns a layout without its count, which only files can tell.
func bucketingOf(schema *snapshot.Schema) (Bucketing, *binaryrow.Bucketer, error) {
	b := Bucketing{Function: schema.Options["bucket-function.type"], Fields: schema.BucketKey()}
	if b.Function == "" {
		b.Function = "default"
	}
	if schema.Options.Int("bucket", -1) == -1 || len(b.Fields) == 0 {
		return b, nil, errors.New("has no fixed buckets")
	}
	var key []types.Type
	for _, field := range b.Fields {
		key = append(key, schema.Fields[field].Type)
	}
	bucketer, ok := binaryrow.NewBucketer(b.Function, key)
	if !ok {
		return b, nil, fmt.Errorf("has a bucket key that the %s function cannot be relied on for", b.Function)
	}
	return b, bucketer, nil
}

// Bucketing returns the layout that all planned files share, or else why there is none, as what the table does or has.
func (p *Plan) Bucketing() (Bucketing, error) {
	schema := p.table.Schema()
	b, _, err := bucketingOf(schema)
	if b.Count = schema.Options.Int("bucket", -1); err != nil {
		return b, err
	}
	for i, file := range p.files {
		switch {
		case p.branches > 1 && file.Source.Schema != schema:
			return b, errors.New("takes partitions from another branch")
		case i > 0 && file.buckets != b.Count:
			return b, fmt.Errorf("has files in layouts of %d and %d buckets", b.Count, file.buckets)
		case file.Bucket >= file.buckets:
			return b, errors.New("has files outside its fixed buckets")
		}
		b.Count = file.buckets
	}
	if b.Count <= 0 {
		return b, errors.New("has no fixed buckets")
	}
	return b, nil
}

// bucketFilter knows the buckets that a predicate's rows can be in. A nil filter accepts all. Goroutines may share it.
type bucketFilter struct {
	mu       sync.Mutex
	bucketer *binaryrow.Bucketer
	keys     []*vector.Vector
	byCount  map[int]map[int32]bool
}

func newBucketFilter(schema *snapshot.Schema, p predicate.Predicate) *bucketFilter {
	layout, bucketer, err := bucketingOf(schema)
	if err != nil {
		return nil
	}
	points, combinations := make([][]types.Value, len(layout.Fields)), 1
	for i, field := range layout.Fields {
		domain := p.DomainOf(field)
		if points[i], _ = domain.Points(maxBucketKeys / combinations); domain.Null || len(points[i]) == 0 {
			return nil
		}
		combinations *= len(points[i])
	}
	f := &bucketFilter{bucketer: bucketer, byCount: map[int]map[int32]bool{}}
	column, stride := make([]types.Value, combinations), 1
	for i, field := range layout.Fields {
		for row := range column {
			column[row] = points[i][row/stride%len(points[i])]
		}
		f.keys, stride = append(f.keys, vector.FromValues(schema.Fields[field].Type, column...)), stride*len(points[i])
	}
	return f
}

// accepts reports whether any bucket from first to last, among count, can hold a row.
func (f *bucketFilter) accepts(first, last, count int) bool {
	if f == nil || count <= 0 || last >= count {
		return true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	wanted := f.byCount[count]
	if wanted == nil {
		buckets := make([]int32, f.keys[0].Len)
		f.bucketer.Buckets(f.keys, count, buckets)
		wanted = map[int32]bool{}
		for _, bucket := range buckets {
			wanted[bucket] = true
		}
		f.byCount[count] = wanted
	}
	if first == last {
		return wanted[int32(first)]
	}
	for bucket := range wanted {
		if first <= int(bucket) && int(bucket) <= last {
			return true
		}
	}
	return false
}

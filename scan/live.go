package scan

import (
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/vector"
)

// published returns what the request's slots hold now.
func (s *Scan) published() []*predicate.Live {
	filters := make([]*predicate.Live, len(s.request.Live))
	for i, live := range s.request.Live {
		filters[i] = live.Slot.Load()
	}
	return filters
}

func (l LiveFilter) rung() rung {
	if l.Threshold {
		return byTopK
	}
	return byRuntimeFilter
}

// runtimePredicate returns what the runtime filters among published say.
func (s *Scan) runtimePredicate(published []*predicate.Live) predicate.Predicate {
	var parts []predicate.Predicate
	for i, live := range s.request.Live {
		if published[i] != nil && !live.Threshold {
			parts = append(parts, predicate.In(live.Field, published[i].Domain))
		}
	}
	return predicate.And(parts...)
}

// rulesOut returns the rung by which live filters reject a whole file without opening it, if they do.
func (s *Scan) rulesOut(file plannedFile, published []*predicate.Live) (rung, bool) {
	for i, live := range s.request.Live {
		filter := published[i]
		if filter == nil {
			continue
		}
		stats := file.Stats(live.Field)
		if filter.Domain.Test(stats) == predicate.None {
			return live.rung(), true
		}
		if filter.Members != nil && !file.Stores(live.Field) {
			constant := vector.FromValues(file.Source.Schema.Fields[live.Field].Type, stats.Min)
			if len(filter.Members()(constant)) == 0 {
				return live.rung(), true
			}
		}
	}
	return byRuntimeFilter, !s.bucketFilter(file.Source, published).accepts(file.Bucket, file.Bucket, file.buckets)
}

// liveBuckets remembers the buckets that the runtime filters leave.
type liveBuckets struct {
	mu      sync.Mutex
	source  *datafile.Source
	filters []*predicate.Live
	filter  *bucketFilter
}

func (s *Scan) bucketFilter(source *datafile.Source, published []*predicate.Live) *bucketFilter {
	filters, key := make([]*predicate.Live, len(published)), source.Schema.BucketKey()
	for i, live := range s.request.Live {
		if !live.Threshold && slices.Contains(key, live.Field) {
			filters[i] = published[i]
		}
	}
	b := &s.liveBuckets
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.source != source || !slices.Equal(b.filters, filters) {
		b.source, b.filters, b.filter = source, filters, nil
		if runtime := s.runtimePredicate(filters); !runtime.IsTrue() {
			b.filter = newBucketFilter(source.Schema, predicate.And(s.plan.predicate, runtime))
		}
	}
	return b.filter
}

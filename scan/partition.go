package scan

import (
	"fmt"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// partitionFilter judges each partition once. Goroutines may share it.
type partitionFilter struct {
	fields    []int
	types     []types.Type
	predicate predicate.Predicate
	test      func([]types.Value) (bool, error)

	mu    sync.Mutex
	known map[string]*partition
}

type partition struct {
	values []types.Value
	wanted bool
	err    error // It is raised only if the partition turns out to have live files.
}

func newPartitionFilter(schema *snapshot.Schema, p predicate.Predicate, test func([]types.Value) (bool, error)) *partitionFilter {
	f := &partitionFilter{fields: schema.PartitionFields(), test: test, known: map[string]*partition{}}
	f.predicate = p.Only(f.fields...)
	for _, field := range f.fields {
		f.types = append(f.types, schema.Fields[field].Type)
	}
	return f
}

func (f *partitionFilter) acceptsManifest(meta *snapshot.ManifestMeta) bool {
	return f.predicate.Test(func(field int) predicate.Stats {
		at := slices.Index(f.fields, field)
		return meta.PartitionStats.Column(at, f.types[at], -1)
	}) != predicate.None
}

func (f *partitionFilter) judge(serialised []byte) *partition {
	f.mu.Lock()
	defer f.mu.Unlock()
	if known := f.known[string(serialised)]; known != nil {
		return known
	}
	p := &partition{wanted: true}
	f.known[string(serialised)] = p
	if p.values, p.err = binaryrow.Decode(serialised, f.types); p.err != nil {
		p.err = fmt.Errorf("a manifest is damaged: a partition: %w", p.err)
		return p
	}
	valueOf := func(field int) predicate.Stats { return predicate.Exactly(p.values[slices.Index(f.fields, field)]) }
	if p.wanted = f.predicate.Test(valueOf) != predicate.None; p.wanted && f.test != nil {
		p.wanted, p.err = f.test(p.values)
		p.wanted = p.wanted || p.err != nil
	}
	return p
}

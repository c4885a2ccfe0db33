package snapshot

import (
	"bytes"
	"context"
	"fmt"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/format/avro"
	"github.com/tarnlake/tarn/internal/types"
)

// TargetManifestSize returns the size at which a manifest is closed.
func (s *Schema) TargetManifestSize() int64 {
	return s.Options.Bytes("manifest.target-file-size", 8<<20)
}

// ManifestWriter writes entries, in order, into manifests of the target size.
type ManifestWriter struct {
	// Written is the manifests that are stored so far.
	Written []*ManifestMeta

	branch     *Branch
	partition  []types.Type
	targetSize int64
	file       encoder
	summary    *manifestSummary // Nil between files.
}

// NewManifestWriter returns a writer for a table that has a schema.
func (b *Branch) NewManifestWriter(schema *Schema) *ManifestWriter {
	return &ManifestWriter{branch: b, partition: schema.Types(schema.PartitionFields()), targetSize: schema.TargetManifestSize()}
}

// Add writes entries.
func (w *ManifestWriter) Add(ctx context.Context, entries ...ManifestEntry) error {
	for _, e := range entries {
		if w.summary == nil {
			w.file, w.summary = encoder{avro.NewWriter(manifestSchema)}, newManifestSummary(w.partition, e.Entry)
		}
		if err := w.summary.add(e); err != nil {
			return fmt.Errorf("%s: the partition of %s cannot be read: %w", w.branch.table, e.File.Name, err)
		}
		if w.file.entry(e); w.file.Size() >= w.targetSize {
			if err := w.Flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// Flush stores the unfinished manifest, if there is one.
func (w *ManifestWriter) Flush(ctx context.Context) (err error) {
	if w.summary == nil {
		return nil
	}
	meta := w.summary.finish()
	if meta.Name, meta.Size, err = w.branch.writeManifest(ctx, "manifest-", w.file); err == nil {
		w.Written = append(w.Written, meta)
	}
	w.summary = nil
	return err
}

// manifestSummary gathers what a list records of a manifest.
type manifestSummary struct {
	meta            ManifestMeta
	fields          []types.Type
	partition       []byte        // The last one seen,
	values          []types.Value // and its values.
	lowest, highest []types.Value
	nulls           []int64
}

func newManifestSummary(partition []types.Type, first *Entry) *manifestSummary {
	n, bucket, level := len(partition), int32(first.Bucket), int32(first.File.Level)
	s := &manifestSummary{
		meta:   ManifestMeta{MinBucket: new(bucket), MaxBucket: new(bucket), MinLevel: new(level), MaxLevel: new(level)},
		fields: partition, lowest: make([]types.Value, n), highest: make([]types.Value, n), nulls: make([]int64, n),
	}
	if first.TotalBuckets > 0 {
		s.meta.TotalBuckets = new(int32(first.TotalBuckets))
	}
	if id := first.File.FirstRowID; id != nil {
		s.meta.MinRowID, s.meta.MaxRowID = new(*id), new(*id)
	}
	return s
}

func (s *manifestSummary) add(e ManifestEntry) error {
	m := &s.meta
	if e.Delete {
		m.Deleted++
	} else {
		m.Added++
	}
	m.SchemaID = max(m.SchemaID, e.File.SchemaID)
	*m.MinBucket, *m.MaxBucket = min(*m.MinBucket, int32(e.Bucket)), max(*m.MaxBucket, int32(e.Bucket))
	*m.MinLevel, *m.MaxLevel = min(*m.MinLevel, int32(e.File.Level)), max(*m.MaxLevel, int32(e.File.Level))
	if m.TotalBuckets != nil && int(*m.TotalBuckets) != e.TotalBuckets {
		m.TotalBuckets = nil
	}
	if id := e.File.FirstRowID; id == nil {
		m.MinRowID, m.MaxRowID = nil, nil
	} else if m.MinRowID != nil {
		*m.MinRowID, *m.MaxRowID = min(*m.MinRowID, *id), max(*m.MaxRowID, *id+e.File.Rows-1)
	}
	return s.addPartition(e.Partition)
}

func (s *manifestSummary) addPartition(partition []byte) (err error) {
	if len(s.fields) > 0 && (s.values == nil || !bytes.Equal(partition, s.partition)) {
		if s.values, err = binaryrow.Decode(partition, s.fields); err != nil {
			return err
		}
		s.partition = partition
	}
	for i, value := range s.values {
		if value.IsNull() {
			s.nulls[i]++
			continue
		}
		if s.lowest[i].IsNull() || types.CompareKeys(s.values[i:i+1], s.lowest[i:i+1]) < 0 {
			s.lowest[i] = value
		}
		if types.CompareKeys(s.values[i:i+1], s.highest[i:i+1]) > 0 {
			s.highest[i] = value
		}
	}
	return nil
}

func (s *manifestSummary) finish() *ManifestMeta {
	s.meta.PartitionStats = Stats{Min: binaryrow.Encode(s.lowest, s.fields), Max: binaryrow.Encode(s.highest, s.fields), NullCounts: s.nulls}
	return &s.meta
}

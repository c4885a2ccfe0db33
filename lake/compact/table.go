package compact

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

const (
	vectorsOption      = "deletion-vectors.enabled"
	deltaCommitsOption = "full-compaction.delta-commits"
	forceRewriteOption = "compaction.force-rewrite-all-files"

	lookupProducer = "lookup"
	fullProducer   = "full-compaction"
)

// table is what a table's schema says about compacting it.
type table struct {
	branch *snapshot.Branch
	schema *snapshot.Schema
	layout *snapshot.Layout
	source *datafile.Source
	now    time.Time

	targetSize, smallSize int64
	vectors               bool
	refusal               error // Why it cannot be compacted.

	// Of an append table that Tarn made from Doris's DDL.
	sortKey []int
	locator *doris.Locator

	// Of a primary-key table.
	engine   engine.Engine
	policy   lsm.Policy
	producer string
	expiry   *expiry // Nil if records never expire.
}

// newTable prepares to plan and read some files.
func newTable(ctx context.Context, branch *snapshot.Branch, schema *snapshot.Schema, files []*snapshot.Entry) (t *table, err error) {
	options := schema.Options
	t = &table{
		branch: branch, schema: schema, layout: snapshot.NewLayout(branch.Table(), schema), now: time.Now(),
		targetSize: datafile.TargetFileSize(schema), vectors: options.Bool(vectorsOption, false), producer: producerOf(schema),
	}
	t.smallSize = int64(float64(t.targetSize) * fraction(options, "compaction.small-file-ratio", 0.7))
	if t.source, err = datafile.NewSource(ctx, branch.Table(), branch, schema, files); err != nil {
		return nil, err
	}
	t.source.Rewriting = true
	if t.refusal = t.describe(commit.CheckSchema(commit.Compacting, schema)); t.refusal != nil {
		return t, nil
	}
	if !t.keyed() {
		partitioning, err := doris.PartitioningOf(schema)
		if t.sortKey = doris.SortKey(schema); partitioning != nil {
			t.locator = partitioning.NewLocator(schema)
		}
		return t, t.describe(err)
	}
	if t.engine, err = engine.Of(schema); err != nil {
		return nil, t.describe(err)
	}
	t.policy = lsm.PolicyOf(options, t.engine.Lookup)
	t.expiry, err = expiryOf(schema, t.now)
	return t, t.describe(err)
}

// check refuses what a rewrite would only find out midway.
func (t *table) check() error {
	if t.refusal != nil {
		return t.refusal
	}
	_, err := datafile.NewWriter(datafile.Target{Schema: t.schema})
	if err == nil && t.keyed() {
		_, err = t.engine.NewFolder(t.storedFields()[:len(t.schema.Fields)])
	}
	return t.describe(err)
}

func producerOf(schema *snapshot.Schema) string {
	return strings.ToLower(strings.TrimSpace(schema.Options["changelog-producer"]))
}

func (t *table) keyed() bool { return len(t.schema.PrimaryKeys) > 0 }

// sorts reports whether the rows of an append table are put in a new order.
func (t *table) sorts() bool { return len(t.sortKey) > 0 || t.locator != nil }

// unaware reports whether schema is that of an append table without buckets.
func unaware(schema *snapshot.Schema) bool {
	return len(schema.PrimaryKeys) == 0 && schema.Options.Int("bucket", -1) == -1
}

func (t *table) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t.branch.Table(), err)
}

// open describes some files of one bucket, in the same order.
func (t *table) open(entries []*snapshot.Entry) ([]*datafile.File, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	partition, err := binaryrow.Decode(entries[0].Partition, t.schema.Types(t.schema.PartitionFields()))
	if err != nil {
		return nil, fmt.Errorf("the manifest is damaged: the partition of %s: %w", entries[0].File.Name, err)
	}
	return t.source.Files(entries, partition)
}

// place returns where the new files of a bucket go. They keep its count of buckets, which the options may no longer have.
func (t *table) place(p *Plan) datafile.Place {
	e := p.Files[0]
	return datafile.Place{Layout: t.layout, Partition: e.Partition, Bucket: e.Bucket, TotalBuckets: e.TotalBuckets}
}

// storedFields returns what a record has, in the order of a writer's batch.
func (t *table) storedFields() []int {
	fields := make([]int, len(t.schema.Fields))
	for i := range fields {
		fields[i] = i
	}
	if t.keyed() {
		fields = append(fields, datafile.Sequence, datafile.Kind)
	}
	return fields
}

func fraction(options snapshot.Options, key string, fallback float64) float64 {
	if value, err := strconv.ParseFloat(strings.TrimSpace(options[key]), 64); err == nil && value >= 0 {
		return value
	}
	return fallback
}

// plan decides what to do with the files of a bucket.
func (t *table) plan(files []*snapshot.Entry, mode Mode) (p *Plan, err error) {
	p = &Plan{Bucket: files[0].BucketID(), Files: files}
	if t.keyed() {
		p.Runs = len(lsm.SortedRuns(files))
	}
	switch {
	case t.refusal != nil:
	case mode == Indexes:
		p.Rewrite, p.Reason = files, "its file indexes were asked for"
	case p.Bucket.Bucket < 0: // Postponed files form no runs.
	case t.keyed():
		err = t.planMerge(p, mode)
	default:
		err = t.planAppend(p, mode)
	}
	if len(p.Rewrite)+len(p.Upgrade) == 0 {
		p.Urgency, p.Reason = Idle, ""
	} else {
		p.Urgency = max(p.Urgency, Due)
	}
	return p, t.describe(err)
}

// byBucket splits files by bucket, and keeps their order.
func byBucket(files []*snapshot.Entry) [][]*snapshot.Entry {
	return groupBy(files, (*snapshot.Entry).BucketID)
}

func groupBy[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	numbers := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		number, known := numbers[key]
		if !known {
			number, numbers[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[number] = append(groups[number], item)
	}
	return groups
}

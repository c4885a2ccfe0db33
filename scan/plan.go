package scan

import (
	"context"
	"fmt"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/lsm/engine"
)

// Pruning says which rows are wanted. A scan applies it exactly: no other row comes out.
type Pruning struct {
	Predicate predicate.Predicate // Over positions in the schema.
	// Partitions, if set, tests the values of the schema's partition fields, once per partition. Calls never overlap.
	// An error counts only if the partition has live files.
	Partitions func(values []types.Value) (bool, error)
	Off        bool // Apply Predicate, and live filters, to each row and to nothing else.
	// Members lists, for some nested fields, the only paths into them that are used; see [datafile.Source.Members].
	Members map[int][][]int
}

// Plan is the files that may hold the wanted rows. It may be started any number of times, also at once.
type Plan struct {
	table     *Table
	predicate predicate.Predicate
	pruning   bool
	files     []plannedFile
	hidden    int64 // Records at level 0 that no reader shows yet.
	tally     *tally
	members   map[int][][]int
	branches  int      // How many were planned.
	derived   *derived // If set, it stands for the files.
}

// plannedFile is a file whose rows are read. Those of a section lie together, newest first.
type plannedFile struct {
	*datafile.File
	buckets int      // In its partition, when it was written.
	section *section // Nil unless its rows may have lost to others.
}

// section is files to merge. It may have some that are read for their keys alone.
type section struct {
	runs    lsm.Section
	engine  engine.Engine
	rows    int64
	largest int64 // The rows of its largest run.

	folds  bool                    // Whether its rows are made from groups of records, instead of being masked.
	before map[*datafile.File]bool // Set if two states are compared: which files are the earlier one's.
}

func (f plannedFile) folds() bool { return f.section != nil && f.section.folds }

// kinds returns the kinds of record that are rows.
func (t *Table) kinds() predicate.Domain {
	if t.retractions {
		return predicate.AtLeast(types.IntValue(engine.Insert))
	}
	return datafile.Adds
}

// Plan reads the manifests. Goroutines may plan one table at once.
func (t *Table) Plan(ctx context.Context, pruning Pruning) (*Plan, error) {
	if err := t.checkFields(pruning.Predicate.Columns()); err != nil {
		return nil, err
	}
	if !t.within.IsTrue() {
		pruning.Predicate = predicate.And(pruning.Predicate, t.within)
	}
	p := &Plan{table: t, predicate: pruning.Predicate, pruning: !pruning.Off, tally: new(tally), members: pruning.Members}
	if t.derive != nil {
		return p, p.planDerived(ctx, pruning)
	}
	if t.main.snapshot != nil {
		p.tally.planned.Snapshot = t.main.snapshot.ID
	}
	states, err := t.states(ctx)
	if err != nil {
		return nil, t.blame(err)
	}
	partitions := newPartitionFilter(t.Schema(), p.prunable(), pruning.Partitions)
	taken := map[*partition]bool{}
	p.branches = len(states)
	for i, state := range states {
		planner := planner{Plan: p, state: state, partitions: partitions, taken: taken, last: i == len(states)-1}
		if err := planner.plan(ctx); err != nil {
			return nil, t.blame(err)
		}
	}
	for _, file := range p.files {
		parts, _ := file.Parts()
		p.tally.planned.FilesPlanned += parts
		p.tally.planned.RowsPlanned += file.Rows
	}
	return p, nil
}

// prunable returns the predicate that statistics and indexes are asked about.
func (p *Plan) prunable() predicate.Predicate {
	if !p.pruning {
		return predicate.True()
	}
	return p.predicate
}

// Notices returns what the user should be told.
func (p *Plan) Notices() []string {
	if p.hidden == 0 {
		return nil
	}
	return []string{fmt.Sprintf(
		"table %s has %d records at level 0 that no reader shows until they are compacted", p.table.name, p.hidden)}
}

// Rows estimates the living rows of the planned files, before the predicate is applied to them.
func (p *Plan) Rows() int64 {
	if p.derived != nil {
		return p.derived.rows
	}
	var rows float64
	for _, file := range p.files {
		living := float64(file.Rows)
		if file.Deletions != nil {
			living -= float64(max(file.Deletions.Cardinality, 0))
		}
		// A section has at least as many keys as its largest run, and updates are commoner than new keys.
		if s := file.section; s != nil && s.rows > 0 {
			living *= float64(s.largest) / float64(s.rows)
		}
		rows += living
	}
	return int64(rows + 0.5)
}

// statsSample is the most files whose statistics are decoded for an estimate.
const statsSample = 1024

// Stats estimates the bounds of a field over the planned files. It looks at a sample of a long list.
func (p *Plan) Stats(field int) predicate.Stats {
	if p.derived != nil {
		return predicate.Stats{}
	}
	all := predicate.Exactly(types.Value{})
	all.NoNulls = true
	for i := 0; i < len(p.files); i += 1 + len(p.files)/statsSample {
		all = all.Join(p.files[i].Stats(field))
	}
	return all
}

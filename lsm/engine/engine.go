// Package engine holds a table's rule for turning the records of one key into its row.
package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// The values of merge-engine.
const (
	Deduplicate   = "deduplicate"
	FirstRow      = "first-row"
	PartialUpdate = "partial-update"
	Aggregation   = "aggregation"
)

// Engine is a merge engine with its options.
//
// The records of a key are ordered by the Sequence fields, and then by sequence number. Under deduplicate the last
// one wins, and under first-row the first; the other two engines fold them all. If the result is a retraction there is
// no row. Under every engine a key's only record is its row.
type Engine struct {
	Name          string
	Sequence      []int
	IgnoreDeletes bool // Retractions hide nothing.
	// Lookup says that compaction looks keys up, so that a record above level 0 already includes the deeper ones.
	Lookup bool

	descending bool
	schema     *snapshot.Schema
}

// Of reads the engine of a primary-key table.
func Of(schema *snapshot.Schema) (Engine, error) {
	options := schema.Options
	e := Engine{
		Name:       strings.ToLower(cmp.Or(options["merge-engine"], Deduplicate)),
		descending: strings.EqualFold(options["sequence.field.sort-order"], "descending"),
		schema:     schema,
	}
	if !slices.Contains([]string{Deduplicate, FirstRow, PartialUpdate, Aggregation}, e.Name) {
		return e, fmt.Errorf("the merge engine %q is not supported", e.Name)
	}
	e.IgnoreDeletes = strings.EqualFold("true", cmp.Or(options["ignore-delete"],
		options["first-row.ignore-delete"], options["deduplicate.ignore-delete"], options["partial-update.ignore-delete"]))
	e.Lookup = e.Name == FirstRow || strings.EqualFold(options["changelog-producer"], "lookup") ||
		options.Bool("force-lookup", false) || options.Bool("deletion-vectors.enabled", false)
	var err error
	e.Sequence, err = e.positions("sequence.field", options["sequence.field"])
	return e, err
}

// positions finds the columns that an option lists.
func (e Engine) positions(option, list string) (fields []int, err error) {
	for _, name := range (snapshot.Options{option: list}).List(option) {
		field := e.schema.Position(name)
		if field < 0 {
			return nil, fmt.Errorf("the option %s names %q, which is not a column", option, name)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// Folds reports whether a row is made from several records, instead of being one of them.
func (e Engine) Folds() bool { return e.Name == PartialUpdate || e.Name == Aggregation }

// Compare orders two records by their Sequence fields. NULL comes first in both directions.
func (e Engine) Compare(a []*vector.Vector, i int, b []*vector.Vector, j int) int {
	for c := range a {
		if order := compare(a[c], i, b[c], j); order != 0 {
			if e.descending && !a[c].IsNull(i) && !b[c].IsNull(j) {
				return -order
			}
			return order
		}
	}
	return 0
}

// compare orders two values as Java does, with -0.0 below 0.0.
func compare(a *vector.Vector, i int, b *vector.Vector, j int) int {
	if a.Width == vector.Float64 && !a.IsNull(i) && !b.IsNull(j) {
		return cmp.Compare(types.FloatKeyRank(a.FloatAt(i)), types.FloatKeyRank(b.FloatAt(j)))
	}
	return vector.Compare(a, i, b, j)
}

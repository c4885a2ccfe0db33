// Package engine holds a table's rule for turning the records of one key into its row.
package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
// one wins, and if that is a retraction there is no row. Under every engine a key's only record is its row.
type Engine struct {
	Name          string
	Sequence      []int
	IgnoreDeletes bool // Retractions hide nothing.
	descending    bool
}

// Of reads the engine of a primary-key table.
func Of(schema *snapshot.Schema) (Engine, error) {
	options := schema.Options
	e := Engine{
		Name:       strings.ToLower(cmp.Or(options["merge-engine"], Deduplicate)),
		descending: strings.EqualFold(options["sequence.field.sort-order"], "descending"),
	}
	if !slices.Contains([]string{Deduplicate, FirstRow, PartialUpdate, Aggregation}, e.Name) {
		return e, fmt.Errorf("the merge engine %q is not supported", e.Name)
	}
	e.IgnoreDeletes = strings.EqualFold("true", cmp.Or(options["ignore-delete"],
		options["first-row.ignore-delete"], options["deduplicate.ignore-delete"], options["partial-update.ignore-delete"]))
	for _, name := range options.List("sequence.field") {
		field := schema.Position(name)
		if field < 0 {
			return e, fmt.Errorf("its sequence.field %q is not a column", name)
		}
		e.Sequence = append(e.Sequence, field)
	}
	return e, nil
}

// CanMerge returns an error unless several records of a key can be resolved.
func (e Engine) CanMerge() error {
	if e.Name != Deduplicate {
		return fmt.Errorf("merging with merge-engine=%s is not supported; a fully compacted table, and its $ro, can be read", e.Name)
	}
	return nil
}

// Compare orders two records by their Sequence fields. NULL comes first in both directions.
func (e Engine) Compare(a []*vector.Vector, i int, b []*vector.Vector, j int) int {
	for c := range a {
		if order := vector.Compare(a[c], i, b[c], j); order != 0 {
			if e.descending && !a[c].IsNull(i) && !b[c].IsNull(j) {
				return -order
			}
			return order
		}
	}
	return 0
}

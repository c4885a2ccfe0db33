package sql

import (
	"slices"

	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/exec"
	"github.com/tarnlake/tarn/sql/plan"
)

// targetFiles returns the files that a change's row ids point into. Subqueries have scans of their own, which may
// come first, and the target's may have been copied for a part of the plan that needs no ids.
func targetFiles(query exec.Statement) (files *scan.Plan) {
	isRowID := func(column plan.ScanColumn) bool { return column.Field == plan.RowID }
	for pending := []plan.Node{query.Query.Root}; len(pending) > 0; pending = pending[1:] {
		if read, ok := pending[0].(*plan.Scan); ok && read.Table.Index == 0 && (files == nil || slices.ContainsFunc(read.Read, isRowID)) {
			files = query.Files[read.Files]
		}
		for _, input := range pending[0].Inputs() {
			pending = append(pending, *input)
		}
	}
	return files
}

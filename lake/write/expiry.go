package write

import (
	"context"
	"fmt"

	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
	"github.com/tarnlake/tarn/snapshot/expire"
)

// expireSnapshots does what Java's writer does after a commit, in a table that only Tarn has written. Another engine
// may have been told to keep more than the stored options say.
func (a *attempt) expireSnapshots(ctx context.Context, result *Result) {
	if _, shared := commit.LastOtherCommit(result.Snapshot); shared || result.Snapshot == nil || a.writeOnly() {
		return
	}
	keeper := expire.New(snapshot.Main(a.table.Path), expire.Options{Commit: a.table.Commit, Overrides: a.table.Options})
	if _, err := keeper.ExpireSnapshots(ctx); err != nil {
		result.Notices = append(result.Notices, fmt.Sprintf("the change to %s is committed, but its old snapshots were not expired: %v", a.table.Name, err))
	}
}

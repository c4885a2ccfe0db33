package sqltest

import (
	"path/filepath"
	"testing"

	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
)

// These are ways for a dead row to show that random histories seldom reach.

// versions writes a table of one bucket with the key k, and a commit of keys 0 to 1999 for each pair of s and n.
func versions(t *testing.T, options map[string]string, commits ...[2]int64) database {
	dir, long := t.TempDir(), types.Of(types.BigInt)
	options["bucket"] = "1"
	table := tabletest.Create(t, filepath.Join(dir, "d.db", "t"), tabletest.Spec{
		Columns: []types.Field{{Name: "k", Type: long}, {Name: "s", Type: long}, {Name: "n", Type: long}},
		Key:     []string{"k"}, Options: options,
	})
	for _, commit := range commits {
		var rows []tabletest.Row
		for k := range int64(2000) {
			rows = append(rows, tabletest.Row{types.IntValue(k), types.IntValue(commit[0]), types.IntValue(commit[1])})
		}
		table.Insert(rows...)
	}
	return openDatabase(t, dir, nil, "d")
}

func TestASkippedOlderFileStillWinsByItsSequenceField(t *testing.T) {
	for order, winner := range map[string]int64{"ascending": 9, "descending": 1} {
		d := versions(t, map[string]string{"sequence.field": "s", "sequence.field.sort-order": order}, [2]int64{winner, 0}, [2]int64{5, 100})
		for _, lookup := range []string{"enable_merge_lookup=true", "enable_merge_lookup=false"} {
			m := d.measure(t, "t", "SELECT k FROM @ WHERE n = 100 AND k < 50", lookup)
			m.gave(0)
			m.equal("files removed", m.removedFiles("file statistics"), 1)
		}
	}
}

// A runtime filter spares the merge the keys that it rejects. It also rests when it rejects few, and must not then let
// those keys' dead rows through.
func TestKeysThatARuntimeFilterLeavesUnmergedRaiseNoError(t *testing.T) {
	d := versions(t, map[string]string{}, [2]int64{0, tabletest.Poison}, [2]int64{0, 1})
	const query = "SELECT count(*) FROM @ JOIN [broadcast] (SELECT k + s AS k FROM t b WHERE k % 1000 < 950) b ON t.k = b.k WHERE t.n * t.n > 0"
	for _, batch := range []string{"batch_size=64", "batch_size=100", "batch_size=300"} {
		m := d.measure(t, "t", query, batch, "runtime_filter_type=IN", "disable_join_reorder=true", "enable_merge_lookup=false")
		m.gaveRows("1900")
		m.shows("-> k")
	}
}

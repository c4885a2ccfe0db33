package sqltest

import (
	"path/filepath"
	"testing"

	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
)

// Paimon before 1.0 does not record how many rows a deletion vector removes.
func TestACountOpensAVectorOfUnknownCardinality(t *testing.T) {
	dir := t.TempDir()
	table := tabletest.Create(t, filepath.Join(dir, "d.db", "t"), tabletest.Spec{
		Columns: []types.Field{{Name: "k", Type: types.Of(types.Int)}},
		Options: map[string]string{"deletion-vectors.enabled": "true"},
	})
	table.Insert(tabletest.Row{types.IntValue(1)}, tabletest.Row{types.IntValue(2)}, tabletest.Row{types.IntValue(3)})
	table.Layout.NoManifestStats = true
	table.DeleteWhere(func(row tabletest.Row) bool { return row[0] == types.IntValue(3) })
	d := openDatabase(t, dir, nil, "d")
	for _, setting := range []string{"enable_metadata_aggregate=true", "enable_metadata_aggregate=false"} {
		d.measure(t, "t", "SELECT count(*) FROM @", setting).gaveRows("2")
		d.measure(t, "t", "SELECT max(k) FROM @", setting).gaveRows("2")
	}
}

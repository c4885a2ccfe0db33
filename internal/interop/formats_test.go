package interop

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Java's answers were taken in UTC, and the zoned timestamps of ORC files depend on the reader's zone.
func init() { time.Local = time.UTC }

func compactFully(t *testing.T, folder string) error {
	_, err := compact.Table(t.Context(), snapshot.Main(must(storage.Open(t.Context(), folder, nil))), compact.Request{
		Mode: compact.Full, Commit: commit.Options{SoleWriter: true}, Resources: compact.Resources{Budget: memory.NewBudget(1 << 30)},
	})
	return err
}

func TestCompactionTurnsORCAndAvroIntoParquet(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, name := range strings.Fields("orc_scalars orc_codecs orc_nested orc_instants orc_padded_key avro_codecs avro_nested mixed") {
		folder, v := install(t, dir, "formats."+name)
		before := must(filepath.Glob(folder + "/bucket-0/*.parquet"))
		check(t, compactFully(t, folder))
		if after := must(filepath.Glob(folder + "/bucket-0/*.parquet")); len(after) != len(before)+1 {
			t.Errorf("%s has the Parquet files %v", name, after)
		}
		v.check(t, defaults.session(t, open(t, dir, nil)))
	}
}

// Rewriting them here would move their timestamps for the readers in the writer's zone.
func TestLegacyInstantsFromAnotherZoneAreNotRewritten(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"orc_legacy", "orc_unnamed_zone"} {
		dir := t.TempDir()
		folder, v := install(t, dir, "formats."+name)
		session := defaults.session(t, open(t, dir, nil))
		v.check(t, session)
		refusals := []error{compactFully(t, folder)}
		if name == "orc_legacy" { // The other's files have one row each, so nothing of them is rewritten.
			_, err := query(t.Context(), session, "DELETE FROM "+v.Table+" WHERE id = 1")
			refusals = append(refusals, err)
		}
		for _, err := range refusals {
			if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "set TZ") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

package avro_test

import (
	"testing"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/format/avro"
	"github.com/tarnlake/tarn/internal/format/formattest"
)

// The values in Java's files are compared with Java's answers in package interop.

func open(t testing.TB, source *format.Source, rows int64) (format.File, error) {
	return avro.OpenSource(t.Context(), source, rows)
}

func TestPagesInAnyOrder(t *testing.T) {
	formattest.CheckSeeking(t, formattest.Samples(t, "avro_*"), open)
}

func TestDamagedDataFiles(t *testing.T) {
	formattest.CheckDamage(t, formattest.Samples(t, "avro_*"), open)
}

func FuzzDataFile(f *testing.F) { formattest.Fuzz(f, formattest.Samples(f, "avro_[cns]*"), open) }

package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/tarnlake/tarn/internal/format/avro"
	"github.com/tarnlake/tarn/internal/format/orc"
	"github.com/tarnlake/tarn/internal/storage"
)

// The values of _VERSION and _KIND.
const (
	manifestVersion      = 2
	indexManifestVersion = 1
	addKind              = 0
	deleteKind           = 1
)

// readManifest opens a file of the manifest folder for read, and puts the path in front of any error.
func (b *Branch) readManifest(ctx context.Context, name string, size int64, read func(*avro.File) error) error {
	path, err := b.ManifestPath(name)
	if err != nil {
		return err
	}
	data, err := path.ReadAll(ctx)
	if err != nil {
		return err
	}
	file, err := openManifest(ctx, data, size)
	if err == nil {
		err = read(file)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func openManifest(ctx context.Context, data []byte, size int64) (_ *avro.File, err error) {
	switch {
	case bytes.HasPrefix(data, []byte("PAR1")):
		return nil, errors.New("manifests in Parquet (manifest.format=parquet) are not supported")
	case size != unknown:
		if err := storage.CheckSize(int64(len(data)), size); err != nil {
			return nil, err
		}
	}
	if bytes.HasPrefix(data, []byte(orc.Magic)) {
		if data, err = orcToAvro(ctx, data); err != nil {
			return nil, err
		}
	}
	return avro.Open(data)
}

// readVersioned reads records that start with a _VERSION.
func readVersioned(file *avro.File, blocks []avro.Block, want int64, fields []avro.Field, visit func() error) error {
	var version int64
	return file.Read(blocks, append(fields, required("_VERSION", &version)), func() error {
		if version != want {
			return fmt.Errorf("records of version %d are not supported", version)
		}
		return visit()
	})
}

func required(name string, into any) avro.Field { return avro.Field{Name: name, Into: into} }

func optional(name string, into any) avro.Field {
	return avro.Field{Name: name, Into: into, Optional: true}
}

func checkKind(kind int64) error {
	if kind != addKind && kind != deleteKind {
		return fmt.Errorf("an entry has the unknown kind %d", kind)
	}
	return nil
}

// rawStats views a record of statistics.
type rawStats struct {
	min, max   []byte
	nullCounts avro.Array
}

func (r *rawStats) fields() []avro.Field {
	return []avro.Field{optional("_MIN_VALUES", &r.min), optional("_MAX_VALUES", &r.max), optional("_NULL_COUNTS", &r.nullCounts)}
}

func (r *rawStats) keep(a *arena) Stats {
	stats := Stats{Min: a.bytes.clone(r.min), Max: a.bytes.clone(r.max), NullCounts: a.longs.take(r.nullCounts.Len)}
	stats.noCounts = r.nullCounts.IsNull()
	r.nullCounts.Longs(stats.NullCounts, unknown)
	return stats
}

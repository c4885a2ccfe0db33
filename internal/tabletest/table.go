// Package tabletest writes real Paimon tables for tests, from a history of commits, compactions and schema changes,
// and keeps a plain model of the rows that a reader should see.
package tabletest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/types"
)

// Row has a value for each column of the table's current schema.
type Row = []types.Value

// Failer is told of any error, and must not return. A testing.TB and a log.Logger both serve.
type Failer interface{ Fatal(...any) }

// Spec describes a new table.
type Spec struct {
	Columns        []types.Field // IDs are assigned by Create.
	Key, Partition []string      // Key includes the partition columns. Without one, the table is an append table.
	// Options are Paimon's. The writer obeys bucket, bucket-key, bucket-function.type, sequence.field and its
	// sort-order, ignore-delete, deletion-vectors.enabled and deletion-vectors.bitmap64.
	Options map[string]string
}

// Table is a table on disk, and its model.
type Table struct {
	Layout Layout // Of the files written from now on.

	spec   Spec
	dir    string
	failer Failer
	names  *rand.Rand

	fields   []types.Field
	nextID   int
	schemaID int64
	// Columns with a role. They keep their names and types.
	key, partition, bucketKey, sequence []types.Field

	buckets []*bucket
	log     snapshotLog
}

// created makes file names differ between tables, as a cache may expect, even if one replaces another.
var created atomic.Uint64

// Create writes the schema of an empty table into dir.
func Create(failer Failer, dir string, spec Spec) *Table {
	t := &Table{spec: spec, dir: dir, failer: failer, names: rand.New(rand.NewPCG(created.Add(1), 0)), schemaID: -1}
	t.spec.Options = map[string]string{}
	maps.Copy(t.spec.Options, spec.Options)
	for _, field := range spec.Columns {
		field.ID, field.Type.NotNull = t.nextID, slices.Contains(spec.Key, field.Name)
		t.fields = append(t.fields, field)
		t.nextID++
	}
	t.partition = t.named(spec.Partition)
	t.key = t.named(slices.DeleteFunc(slices.Clone(spec.Key), func(name string) bool {
		return slices.Contains(spec.Partition, name)
	}))
	if t.bucketKey = t.listed("bucket-key"); t.bucketKey == nil {
		t.bucketKey = t.key
	}
	t.sequence = t.listed("sequence.field")
	t.writeSchema()
	return t
}

// Fields returns the current columns.
func (t *Table) Fields() []types.Field { return slices.Clone(t.fields) }

// AddColumn adds a last column, which is NULL in the rows so far.
func (t *Table) AddColumn(name string, columnType types.Type) {
	t.fields = append(t.fields, types.Field{ID: t.nextID, Name: name, Type: columnType})
	t.nextID++
	t.writeSchema()
}

// RenameColumn renames a column that has no role in keys, partitions or sequences.
func (t *Table) RenameColumn(name, to string) {
	t.fields[t.position(name)].Name = to
	t.writeSchema()
}

// WidenColumn gives a column a type that holds the same values and more.
func (t *Table) WidenColumn(name string, to types.Type) {
	t.fields[t.position(name)].Type = to
	t.writeSchema()
}

// DropColumn drops a column.
func (t *Table) DropColumn(name string) {
	at := t.position(name)
	t.fields = slices.Delete(t.fields, at, at+1)
	t.writeSchema()
}

func (t *Table) position(name string) int {
	at := slices.IndexFunc(t.fields, func(f types.Field) bool { return f.Name == name })
	if at < 0 {
		t.failer.Fatal("no column named ", name)
	}
	return at
}

func (t *Table) named(names []string) (fields []types.Field) {
	for _, name := range names {
		fields = append(fields, t.fields[t.position(name)])
	}
	return fields
}

func (t *Table) listed(option string) []types.Field {
	return t.named(strings.FieldsFunc(t.spec.Options[option], func(c rune) bool { return c == ',' }))
}

func (t *Table) enabled(option string) bool { return t.spec.Options[option] == "true" }

func (t *Table) bucketCount() int {
	count, err := strconv.Atoi(cmp.Or(t.spec.Options["bucket"], "-1"))
	t.check(err)
	return count
}

func (t *Table) writeSchema() {
	t.schemaID++
	var fields []map[string]any
	for _, f := range t.fields {
		spelling := f.Type.String()
		if f.Type.NotNull {
			spelling += " NOT NULL"
		}
		fields = append(fields, map[string]any{"id": f.ID, "name": f.Name, "type": spelling})
	}
	t.writeJSON(fmt.Sprint("schema/schema-", t.schemaID), map[string]any{
		"version": 3, "id": t.schemaID, "fields": fields, "highestFieldId": t.nextID - 1, "options": t.spec.Options,
		"partitionKeys": append([]string{}, t.spec.Partition...), "primaryKeys": append([]string{}, t.spec.Key...),
		"timeMillis": epochMillis,
	})
}

// newName returns a name shaped like Java's, so that manifests compress as theirs do.
func (t *Table) newName(prefix string) string {
	a, b := t.names.Uint64(), t.names.Uint64()
	return fmt.Sprintf("%s-%08x-%04x-%04x-%04x-%012x-0", prefix, a>>32, uint16(a>>16), uint16(a), b>>48, b<<16>>16)
}

func (t *Table) writeJSON(name string, value any) {
	data, err := json.Marshal(value)
	t.check(err)
	t.writeFile(name, data)
}

func (t *Table) writeFile(name string, data []byte) {
	path := filepath.Join(t.dir, name)
	t.check(os.MkdirAll(filepath.Dir(path), 0o777))
	t.check(os.WriteFile(path, data, 0o666))
}

func (t *Table) check(err error) {
	if err != nil {
		t.failer.Fatal(err)
	}
}

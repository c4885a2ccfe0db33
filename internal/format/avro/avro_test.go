package avro

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	library "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// The files that Java writes are tested in package snapshot. These come from another Avro library.

const testSchema = `{"type": "record", "name": "r", "namespace": "a.b", "fields": [
	{"name": "flag", "type": "boolean"}, {"name": "id", "type": "long"}, {"name": "ratio", "type": ["double", "null"]},
	{"name": "text", "type": ["null", "string"]}, {"name": "hash", "type": {"type": "fixed", "name": "hash", "size": 3}},
	{"name": "inner", "type": ["null", {"type": "record", "name": "inner", "fields": [{"name": "n", "type": "long"}]}]},
	{"name": "again", "type": "a.b.inner"}, {"name": "map", "type": {"type": "map", "values": "float"}},
	{"name": "counts", "type": ["null", {"type": "array", "items": ["null", "long"]}]},
	{"name": "names", "type": {"type": "array", "items": "string"}}]}`

// record is the fields that are read, with the values that stand for null.
type record struct {
	id, n, absent int64
	text          []byte
	counts        []int64
	names         []string
}

func randomRecord(random *rand.Rand) (record, map[string]any) {
	long := func() int64 { return int64(random.Uint64()) >> random.IntN(64) }
	r := record{id: long(), n: Null, absent: Null}
	written := map[string]any{
		"flag": true, "id": r.id, "ratio": 0.5, "text": nil, "hash": []byte("abc"), "inner": nil,
		"again": map[string]any{"n": long()}, "map": map[string]float32{"a": 1, "b": 2}, "counts": nil,
	}
	if random.IntN(3) > 0 {
		r.n, r.text, r.counts = long(), bytes.Repeat([]byte("é"), random.IntN(100)), []int64{}
		counts := []any{}
		for range random.IntN(5) {
			if n := long(); n%3 == 0 {
				r.counts, counts = append(r.counts, -1), append(counts, nil)
			} else {
				r.counts, counts = append(r.counts, n), append(counts, n)
			}
			r.names = append(r.names, fmt.Sprint(long()))
		}
		written["inner"], written["text"], written["counts"] = map[string]any{"n": r.n}, string(r.text), counts
	}
	written["names"] = append([]string{}, r.names...)
	return r, written
}

func write(t testing.TB, count int, options ...ocf.WriterOpt) (data []byte, records []record) {
	var file bytes.Buffer
	writer, err := ocf.NewWriter(&file, library.MustParse(testSchema), append(options, ocf.WithBlockCount(7))...)
	random := rand.New(rand.NewPCG(1, 2))
	for i := 0; i < count && err == nil; i++ {
		r, written := randomRecord(random)
		records, err = append(records, r), writer.Encode(written)
	}
	if err == nil {
		err = writer.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), records
}

func readFields(data []byte, fields []Field, visit func() error) error {
	file, err := Open(data)
	if err != nil {
		return err
	}
	return file.Read(file.Blocks, fields, visit)
}

func read(data []byte) (records []record, err error) {
	var r record
	var counts, names Array
	fields := []Field{
		{"names", &names, false}, {"id", &r.id, false}, {"text", &r.text, true}, {"counts", &counts, true},
		{"inner", []Field{{"n", &r.n, false}}, true}, {"absent", []Field{{"n", &r.absent, false}}, true},
	}
	err = readFields(data, fields, func() error {
		kept := r
		if kept.text = bytes.Clone(r.text); !counts.IsNull() {
			kept.counts = make([]int64, counts.Len)
			counts.Longs(kept.counts, -1)
		}
		var name []byte
		err := names.Each(&name, func() error {
			kept.names = append(kept.names, string(name))
			return nil
		})
		records = append(records, kept)
		return err
	})
	return records, err
}

func codecs() [][]ocf.WriterOpt {
	return [][]ocf.WriterOpt{
		nil, {ocf.WithCodec(ocf.DeflateCodec(1))}, {ocf.WithCodec(ocf.SnappyCodec())}, {ocf.WithCodec(ocf.MustZstdCodec(nil, nil))},
	}
}

func TestRecordsInEveryCodec(t *testing.T) {
	for i, codec := range codecs() {
		data, want := write(t, 300, codec...)
		if got, err := read(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("codec %d: read %d records, %v", i, len(got), err)
		}
	}
}

func TestACutIsAnErrorUnlessItFallsBetweenBlocks(t *testing.T) {
	data, want := write(t, 15)
	for size := range data {
		got, err := read(data[:size])
		if err == nil && (!bytes.HasSuffix(data[:size], data[len(data)-syncSize:]) || len(got) > 0 && !reflect.DeepEqual(got, want[:len(got)])) {
			t.Errorf("%d of %d bytes gave %d records", size, len(data), len(got))
		}
	}
}

func appendBytes(data []byte, text string) []byte {
	return append(binary.AppendVarint(data, int64(len(text))), text...)
}

func container(schema, codec string, records int64, block string) []byte {
	data := binary.AppendVarint([]byte(magic), 2)
	for _, text := range []string{"avro.schema", schema, "avro.codec", codec, ""} {
		data = appendBytes(data, text)
	}
	marker := bytes.Repeat([]byte{7}, syncSize)
	return append(appendBytes(binary.AppendVarint(append(data, marker...), records), block), marker...)
}

func recordOf(fieldType string) string {
	return `{"type": "record", "name": "r", "fields": [{"name": "n", "type": ` + fieldType + `}]}`
}

func TestFormsThatTheOtherLibraryDoesNotWrite(t *testing.T) {
	var items Array
	var got []int64
	for name, data := range map[string][]byte{
		"a nullable top level": container(`["null", `+recordOf(`{"type": "array", "items": "int"}`)+`]`, "", 1, "\x02\x04\x02\x04\x00"),
		"runs with sizes":      container(recordOf(`{"type": "array", "items": "long"}`), "null", 1, "\x01\x02\x02\x02\x04\x00"),
		"xz": container(recordOf(`{"type": "array", "items": "long"}`), "xz", 1,
			"\xfd\x37\x7a\x58\x5a\x00\x00\x04\xe6\xd6\xb4\x46\x02\x00\x21\x01\x0c\x00\x00\x00\x8f\x98\x41\x9c\x01\x00\x03\x04\x02\x04\x00\x00\x1c\x19\x30\x68\xba\x24\x75\x3c\x00\x01\x1c\x04\x6f\x2c\x9c\xc1\x1f\xb6\xf3\x7d\x01\x00\x00\x00\x00\x04\x59\x5a"),
		"bzip2": container(recordOf(`{"type": "array", "items": "long"}`), "bzip2", 1,
			"\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x02\x9b\x16\x26\x00\x00\x01\xc0\x00\x54\x00\x20\x00\x30\xcc\x0c\x7a\x88\x71\x77\x24\x53\x85\x09\x00\x29\xb1\x62\x60"),
	} {
		err := readFields(data, []Field{{Name: "n", Into: &items}}, func() error {
			got = make([]int64, items.Len)
			items.Longs(got, 0)
			return nil
		})
		if err != nil || !slices.Equal(got, []int64{1, 2}) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	long, deep := recordOf(`"long"`), `"long"`
	for range maxSchemaDepth {
		deep = `{"type": "array", "items": ` + deep + `}`
	}
	for _, c := range []struct {
		want string
		data []byte
	}{
		{"not an Avro file", []byte("PAR1")},
		{`codec "lzip"`, container(long, "lzip", 1, "\x02")},
		{"n has an unexpected type", container(recordOf(`"string"`), "", 1, "\x00")},
		{"n is missing", container(strings.Replace(long, `"n"`, `"m"`, 1), "", 1, "\x02")},
		{"only unions of null", container(recordOf(`["int", "string"]`), "", 1, "\x00\x00")},
		{`type "r"`, container(recordOf(`["null", "r"]`), "", 1, "\x00")},
		{"nested more than", container(recordOf(deep), "", 1, "\x00")},
		{"damaged", container(recordOf(`["null", "long"]`), "", 1, "\x00")},
		{"damaged", container(long, "", 2, "\x02")},
		{"damaged", container(long, "", 1, "\x02\x02")},
		{"damaged", container(long, "", 1<<40, "\x02")},
		{"checksum", container(long, "snappy", 1, string(snappy.Encode(nil, []byte{2}))+"1234")},
		{"larger than 67108864 bytes", container(long, "snappy", 1, "\xff\xff\xff\xff\x07"+"1234")},
	} {
		err := readFields(c.data, []Field{{Name: "n", Into: new(int64)}}, func() error { return nil })
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, codec := range codecs() {
		data, _ := write(f, 3, codec...)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if records, err := read(data); err == nil {
			if file, _ := Open(data); int64(len(records)) != Records(file.Blocks) {
				t.Errorf("read %d of %d records", len(records), Records(file.Blocks))
			}
		}
	})
}

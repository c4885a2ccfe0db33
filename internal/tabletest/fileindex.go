package tabletest

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/cespare/xxhash/v2"

	"github.com/tarnlake/tarn/internal/types"
)

// declareIndexes sets the options under which Java would have written the layout's indexes.
func (t *Table) declareIndexes() {
	before := maps.Clone(t.spec.Options)
	for kind, columns := range map[string][]string{"bloom-filter": t.Layout.BloomIndex, "bitmap": t.Layout.BitmapIndex} {
		option := "file-index." + kind + ".columns"
		if t.spec.Options[option] = strings.Join(columns, ","); len(columns) == 0 {
			delete(t.spec.Options, option)
		}
	}
	if !maps.Equal(before, t.spec.Options) {
		t.writeSchema()
	}
}

// fileIndex returns the container of the layout's indexes, or nil. A column has at most one.
func (t *Table) fileIndex(records []*record) []byte {
	type index struct {
		column, kind string
		data         []byte
	}
	var indexes []index
	headerSize := 8 + 4*4
	for _, f := range t.fields {
		switch {
		case slices.Contains(t.Layout.BloomIndex, f.Name):
			indexes = append(indexes, index{f.Name, "bloom-filter", bloomIndex(columnOf(records, f), f.Type)})
		case slices.Contains(t.Layout.BitmapIndex, f.Name):
			indexes = append(indexes, index{f.Name, "bitmap", t.bitmapIndex(columnOf(records, f), f.Type)})
		default:
			continue
		}
		headerSize += 2*2 + 3*4 + len(f.Name) + len(indexes[len(indexes)-1].kind)
	}
	if indexes == nil {
		return nil
	}
	appendName := func(out []byte, name string) []byte {
		return append(binary.BigEndian.AppendUint16(out, uint16(len(name))), name...)
	}
	header, body := appendInts(binary.BigEndian.AppendUint64(nil, 1493475289347502), 1, headerSize, len(indexes)), []byte{}
	for _, x := range indexes {
		header = appendInts(appendName(header, x.column), 1)
		header = appendInts(appendName(header, x.kind), headerSize+len(body), len(x.data))
		body = append(body, x.data...)
	}
	return append(appendInts(header, 0), body...)
}

func appendInts(out []byte, numbers ...int) []byte {
	for _, n := range numbers {
		out = binary.BigEndian.AppendUint32(out, uint32(n))
	}
	return out
}

func bloomIndex(values []types.Value, t types.Type) []byte {
	const probes = 7
	bits := make([]byte, 2*len(values)+8)
	for _, v := range slices.DeleteFunc(values, types.Value.IsNull) {
		hash := wangHash(v.Int64())
		if t.Class() == types.BytesClass {
			hash = int64(xxhash.Sum64String(v.Str))
		}
		for i := int32(1); i <= probes; i++ {
			combined := int32(hash) + i*int32(hash>>32)
			bit := int(combined^combined>>31) % (8 * len(bits))
			bits[bit/8] |= 1 << (bit % 8)
		}
	}
	return append(appendInts(nil, probes), bits...)
}

func wangHash(n int64) int64 {
	n = n<<21 - n - 1
	n = (n ^ n>>24) * 265
	n = (n ^ n>>14) * 21
	return (n ^ n>>28) * (1<<31 + 1)
}

// bitmapIndex writes version 1.
func (t *Table) bitmapIndex(values []types.Value, columnType types.Type) []byte {
	rows := map[types.Value][]uint32{}
	for at, v := range values {
		rows[v] = append(rows[v], uint32(at))
	}
	var area []byte
	place := func(v types.Value) int {
		if len(rows[v]) == 1 {
			return -1 - int(rows[v][0])
		}
		data, err := roaring.BitmapOf(rows[v]...).ToBytes()
		t.check(err)
		area = append(area, data...)
		return len(area) - len(data)
	}
	slices.SortFunc(values, types.Compare)
	out, distinct := appendInts([]byte{1}, len(values)), slices.Compact(values)
	if distinct[0].IsNull() {
		out = appendInts(append(appendInts(out, len(distinct)-1), 1), place(types.Value{}))
		distinct = distinct[1:]
	} else {
		out = append(appendInts(out, len(distinct)), 0)
	}
	for _, v := range distinct {
		if v.Class == types.BytesClass {
			out = append(appendInts(out, len(v.Str)), v.Str...)
		} else {
			out = append(out, bigEndian(v.Int)[16-byteWidth(columnType):]...)
		}
		out = appendInts(out, place(v))
	}
	return append(out, area...)
}

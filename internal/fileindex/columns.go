package fileindex

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tarnlake/tarn/internal/types"
)

// The kinds of index.
const (
	bitmapKind      = "bitmap"
	rangeBitmapKind = "range-bitmap"
	bitSlicedKind   = "bsi"
	bloomKind       = "bloom-filter"
)

// Options are a table's options.
type Options interface {
	List(key string) []string
	Int(key string, fallback int) int
	Bytes(key string, fallback int64) int64
}

// Column is a field and the indexes that it should have.
type Column struct {
	Field int // Its position.
	name  string
	t     types.Type
	specs []spec
}

type spec struct {
	kind                      string
	version, blockSize, items int
	falsePositives            float64
	fitted                    bool // A bloom filter may be sized for fewer values than items.
}

// Configured returns the indexes that options ask for. One that Java could not build either is left out, as is one of a
// map's entry: that costs only speed.
func Configured(fields []types.Field, options Options) (columns []Column, err error) {
	names := make([][]string, len(kinds))
	for k, kind := range kinds {
		names[k] = options.List("file-index." + kind.name + ".columns")
	}
	for position, field := range fields {
		column := Column{Field: position, name: field.Name, t: field.Type}
		for k, kind := range kinds {
			if slices.Contains(names[k], field.Name) && suits(kind.name, field.Type) && len(storedName(field.Name)) <= math.MaxUint16 {
				s, err := newSpec(kind.name, field, options)
				if err != nil {
					return nil, err
				}
				column.specs = append(column.specs, s)
			}
		}
		if column.specs != nil {
			columns = append(columns, column)
		}
	}
	return columns, nil
}

func suits(kind string, t types.Type) bool {
	switch {
	case !t.IsScalar():
		return false
	case kind == bloomKind:
		return t.Kind != types.Boolean && t.Kind != types.Decimal
	case kind == bitmapKind:
		return hasValues(t) && t.Kind != types.Decimal
	case kind == bitSlicedKind:
		return hasValues(t) && t.Class() == types.IntClass && t.Kind != types.Boolean
	default:
		return hasValues(t) && (!t.IsTimestamp() || t.TickDigits() <= 6)
	}
}

func newSpec(kind string, field types.Field, options Options) (spec, error) {
	const defaultBlock = 16 << 10
	prefix, s := "file-index."+kind+"."+field.Name+".", spec{kind: kind}
	switch kind {
	case bitmapKind:
		s.version, s.blockSize = options.Int(prefix+"version", 2), int(options.Bytes(prefix+"index-block-size", defaultBlock))
		if s.version != 1 && s.version != 2 {
			return s, fmt.Errorf("%sversion must be 1 or 2", prefix)
		}
	case rangeBitmapKind:
		narrow := !field.Type.IsString() && valueWidth(field.Type) < 4
		if !narrow {
			s.blockSize = defaultBlock
		}
		s.blockSize = int(options.Bytes(prefix+"chunk-size", int64(s.blockSize)))
	case bloomKind:
		s.items, s.falsePositives = options.Int(prefix+"items", defaultBloomItems), 0.1
		s.fitted = len(options.List(prefix+"items")) == 0
		if given := options.List(prefix + "fpp"); len(given) > 0 {
			s.falsePositives, _ = strconv.ParseFloat(given[0], 64)
		}
		if valid := s.items > 0 && s.falsePositives > 0 && s.falsePositives < 1; !valid || bloomBits(s.items, s.falsePositives) > math.MaxInt32-8 {
			return s, fmt.Errorf("%sitems must be positive and %[1]sfpp between 0 and 1, for a filter of under 256 MiB", prefix)
		}
	}
	return s, nil
}

// Covers reports whether x has just the indexes of columns.
func (x *Index) Covers(columns []Column) bool {
	for _, column := range columns {
		indexes := x.columns[storedName(column.name)]
		lacks := func(s spec) bool { _, ok := indexes[s.kind]; return !ok }
		if len(indexes) != len(column.specs) || slices.ContainsFunc(column.specs, lacks) {
			return false
		}
	}
	return len(x.columns) == len(columns)
}

// As returns c for a file in which the field has another name or type. It returns false if no index suits that.
func (c Column) As(stored types.Field) (Column, bool) {
	c.name, c.t = stored.Name, stored.Type
	c.specs = slices.DeleteFunc(slices.Clone(c.specs), func(s spec) bool { return !suits(s.kind, c.t) })
	return c, len(c.specs) > 0
}

package orc

import (
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
)

// maxDepth bounds the nesting of types.
const maxDepth = 128

// kind is an ORC type without its parameters.
type kind int64

const (
	booleanKind kind = iota
	byteKind
	shortKind
	intKind
	longKind
	floatKind
	doubleKind
	stringKind
	binaryKind
	timestampKind
	listKind
	mapKind
	structKind
	unionKind
	decimalKind
	dateKind
	varcharKind
	charKind
	instantKind
)

// storedType is a column's type. Columns are numbered in the order of a walk from the root, which is column 0.
type storedType struct {
	kind             kind
	members          []int64
	names            []string
	precision, scale int
}

func parseTypes(p *parser, messages [][]byte) (all []storedType, err error) {
	var parse func(depth int) bool
	parse = func(depth int) bool {
		id := len(all)
		if id == len(messages) || depth > maxDepth {
			return false
		}
		fields := p.record(messages[id])
		t := storedType{
			kind: kind(fields[1].count()), members: p.counts(nil, messages[id], 2),
			precision: int(fields[5].count()), scale: int(fields[6].count()),
		}
		for _, name := range p.repeated(messages[id], 3) {
			t.names = append(t.names, string(name))
		}
		all = append(all, t)
		for _, member := range t.members {
			if member != int64(len(all)) || !parse(depth+1) {
				return false
			}
		}
		return t.wellFormed()
	}
	if !parse(0) || all[0].kind != structKind {
		return nil, fmt.Errorf("its schema is not a struct of types nested at most %d deep", maxDepth)
	}
	return all, nil
}

func (t *storedType) wellFormed() bool {
	switch t.kind {
	case listKind:
		return len(t.members) == 1
	case mapKind:
		return len(t.members) == 2
	case structKind:
		return len(t.members) == len(t.names)
	default:
		return len(t.members) == 0 || t.kind == unionKind
	}
}

// member returns the column of a struct's member.
func (t *storedType) member(name string) (id int, ok bool) {
	if at := slices.Index(t.names, name); at >= 0 {
		return int(t.members[at]), true
	}
	return 0, false
}

// fits reports whether t can be read as a Paimon type, leaving members aside.
func (t *storedType) fits(want types.Type) bool {
	switch t.kind {
	case booleanKind:
		return want.Kind == types.Boolean
	case byteKind, shortKind, intKind, longKind, dateKind:
		return want.IsInteger() || want.Kind == types.Date || want.Kind == types.Time
	case floatKind:
		return want.IsFloat()
	case doubleKind:
		return want.Kind == types.Double
	case stringKind, binaryKind, varcharKind, charKind:
		return want.IsString() && !want.IsVariant() || want.IsBinary()
	case timestampKind, instantKind:
		return want.IsTimestamp()
	case decimalKind:
		return want.Kind == types.Decimal && want.Scale == t.scale
	case listKind:
		return want.Kind == types.Array
	case mapKind:
		return want.IsMap()
	case structKind:
		return want.Kind == types.Row
	default:
		return false
	}
}

// MetadataType returns the row type of a manifest: of BIGINT, BYTES, TIMESTAMP(3), arrays and rows.
func (f *File) MetadataType() (types.Type, error) { return f.typeOf(0) }

func (f *File) typeOf(id int64) (types.Type, error) {
	t := &f.types[id]
	members := make([]types.Field, len(t.members))
	for i, member := range t.members {
		var err error
		if members[i].Type, err = f.typeOf(member); err != nil {
			return types.Type{}, err
		}
	}
	switch t.kind {
	case byteKind, shortKind, intKind, longKind:
		return types.Of(types.BigInt), nil
	case stringKind, binaryKind:
		return types.Of(types.Varbinary), nil
	case timestampKind, instantKind:
		return types.TimestampOf(3), nil
	case listKind:
		return types.ArrayOf(members[0].Type), nil
	case structKind:
		for i := range members {
			members[i].Name = t.names[i]
		}
		if len(members) > 0 {
			return types.RowOf(members...), nil
		}
	}
	return types.Type{}, f.Damaged("it has a type that Paimon's metadata does not use")
}

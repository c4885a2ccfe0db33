package mysql

import (
	"encoding/binary"
	"math"

	wire "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/ddl"
	"github.com/tarnlake/tarn/sql/infoschema"
)

const (
	textCollation   = infoschema.CollationID
	binaryCollation = 63
	characterBytes  = 4
	floatingScale   = 31
)

// wireType is a type as a column's definition gives it.
type wireType struct {
	code   byte
	length int64 // Of the longest value's text, in bytes.
	scale  int
}

var wireTypes = [...]wireType{
	types.Null:     {code: wire.MYSQL_TYPE_NULL},
	types.Boolean:  {code: wire.MYSQL_TYPE_TINY, length: 1},
	types.TinyInt:  {code: wire.MYSQL_TYPE_TINY, length: 4},
	types.SmallInt: {code: wire.MYSQL_TYPE_SHORT, length: 6},
	types.Int:      {code: wire.MYSQL_TYPE_LONG, length: 11},
	types.BigInt:   {code: wire.MYSQL_TYPE_LONGLONG, length: 20},
	types.Float:    {code: wire.MYSQL_TYPE_FLOAT, length: 12, scale: floatingScale},
	types.Double:   {code: wire.MYSQL_TYPE_DOUBLE, length: 22, scale: floatingScale},
	types.Decimal:  {code: wire.MYSQL_TYPE_NEWDECIMAL},
	types.Char:     {code: wire.MYSQL_TYPE_STRING}, types.Varchar: {code: wire.MYSQL_TYPE_VAR_STRING},
	types.Binary: {code: wire.MYSQL_TYPE_STRING}, types.Varbinary: {code: wire.MYSQL_TYPE_VAR_STRING},
	types.Date:         {code: wire.MYSQL_TYPE_DATE, length: 10},
	types.Time:         {code: wire.MYSQL_TYPE_TIME, length: 10},
	types.Timestamp:    {code: wire.MYSQL_TYPE_DATETIME, length: 19},
	types.TimestampLTZ: {code: wire.MYSQL_TYPE_DATETIME, length: 19},
}

func wireTypeOf(t types.Type) wireType {
	if !t.IsScalar() || t.IsVariant() {
		return wireType{code: wire.MYSQL_TYPE_JSON, length: math.MaxUint32}
	}
	w := wireTypes[t.Kind]
	switch {
	case t.Class() == types.BytesClass && t.Length == types.Unbounded:
		w.code, w.length = wire.MYSQL_TYPE_BLOB, math.MaxUint32
	case t.IsString():
		w.length = min(characterBytes*int64(t.Length), math.MaxUint32)
	case t.IsBinary():
		w.length = int64(t.Length)
	case t.Kind == types.Decimal:
		w.length, w.scale = int64(len("-")+t.Precision+min(t.Scale, len("."))), t.Scale
	case t.Kind == types.Time, t.IsTimestamp():
		w.scale = min(t.Precision, ddl.MySQLFractionDigits)
		w.length += int64(w.scale + min(w.scale, len(".")))
	}
	return w
}

func appendColumn(data []byte, table string, field types.Field) []byte {
	for _, name := range [...]string{"def", "", table, table, field.Name, field.Name} {
		data = append(wire.AppendLengthEncodedInteger(data, uint64(len(name))), name...)
	}
	w, collation, flags := wireTypeOf(field.Type), uint16(binaryCollation), uint16(0)
	if field.Type.IsString() || w.code == wire.MYSQL_TYPE_JSON {
		collation = textCollation
	} else if field.Type.IsBinary() {
		flags = wire.BINARY_FLAG
	}
	if w.code == wire.MYSQL_TYPE_BLOB {
		flags |= wire.BLOB_FLAG
	}
	if field.Type.NotNull {
		flags |= wire.NOT_NULL_FLAG
	}
	const bytesThatFollow = 12
	data = binary.LittleEndian.AppendUint16(append(data, bytesThatFollow), collation)
	data = append(binary.LittleEndian.AppendUint32(data, uint32(w.length)), w.code)
	return append(binary.LittleEndian.AppendUint16(data, flags), byte(w.scale), 0, 0)
}

package ddl

import (
	"fmt"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// MySQLFractionDigits is the most that MySQL's times and timestamps have.
const MySQLFractionDigits = 6

// MySQLType spells the type in which MySQL's clients get the values of t.
func MySQLType(t types.Type) string {
	switch {
	case !t.IsScalar(), t.IsVariant():
		return "json"
	case t.Kind == types.Boolean:
		return "tinyint(1)"
	case t.Kind == types.Null:
		return "binary(0)"
	case t.IsString() && t.Length == types.Unbounded:
		return "text"
	case t.IsBinary() && t.Length == types.Unbounded:
		return "blob"
	case t.IsTimestamp():
		return strings.TrimSuffix(fmt.Sprintf("datetime(%d)", min(t.Precision, MySQLFractionDigits)), "(0)")
	case t.Kind == types.Time:
		return strings.TrimSuffix(fmt.Sprintf("time(%d)", min(t.Precision, MySQLFractionDigits)), "(0)")
	}
	return strings.ToLower(strings.ReplaceAll(t.String(), " ", ""))
}

// RenderForMySQL is [Render] in the layout and type names that MySQL's clients parse. It defines the same table.
func RenderForMySQL(table string, schema *snapshot.Schema, zone *time.Location) string {
	return render(table, schema, zone, true)
}

// mySQLType returns what stands for a type among a table's columns, and a clause that follows if that is not exact.
func (r renderer) mySQLType(t types.Type) (name, stored string) {
	switch name = MySQLType(t); {
	case t.Kind == types.Boolean:
		return "boolean", ""
	case name == "blob":
		return "varbinary", ""
	case name == "json", t.Kind == types.TimestampLTZ, t.Kind != types.Decimal && t.Precision > MySQLFractionDigits:
		return name, " STORED AS " + r.typeName(t)
	}
	return name, ""
}

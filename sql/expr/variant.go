package expr

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/function"
)

func subscriptsVariant(name string, args []*Expr) bool {
	return (name == "element_at" || name == function.FieldName) && len(args) == 2 &&
		(args[0].Type.IsVariant() || args[0].calls(function.VariantPartName))
}

// variantPart turns a chain of subscripts into one JSON path, so that the document is walked once.
func variantPart(env *function.Env, of, subscript *Expr) (*Expr, error) {
	path := "$"
	if of.calls(function.VariantPartName) {
		of, path = of.Args[0], of.Args[1].Value.Str
	}
	switch place := subscript.Value.Int64(); {
	case subscript.Op != LiteralOp || !subscript.Type.IsString() && !subscript.Type.IsInteger() || subscript.isNull():
		return nil, errors.New("a subscript of a VARIANT must be a constant name or number; get_json_string takes any path")
	case subscript.Type.IsString():
		quoted, _ := json.Marshal(subscript.Value.Str)
		path += "." + string(quoted)
	case place > 0:
		path += fmt.Sprintf("[%d]", min(place-1, beyondAnyArray))
	case place < 0:
		path += fmt.Sprintf("[last-%d]", min(-(place+1), beyondAnyArray))
	default:
		path += fmt.Sprintf("[%d]", beyondAnyArray)
	}
	return Call(env, function.VariantPartName, of, Literal(types.BytesValue(path), types.Of(types.Varchar)))
}

// beyondAnyArray is more elements than the longest string can spell.
const beyondAnyArray = 1 << 28

package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// generators holds the functions of a lateral view, and how each gets a collection if its argument is none.
var generators = map[string]struct {
	function string     // Of the arguments.
	element  types.Kind // Of the array that a JSON text is read as.
}{
	"explode": {}, "explode_map": {}, "posexplode": {},
	"explode_split": {function: "split_by_string"}, "explode_numbers": {function: "array_range"},
	"explode_json_array_int":    {element: types.BigInt},
	"explode_json_array_double": {element: types.Double},
	"explode_json_array_string": {element: types.Varchar},
}

func arrayOf(element types.Type) types.Type {
	return types.Type{Kind: types.Array, Fields: []types.Field{{Name: "element", Type: element}}}
}

func (b *binder) bindLateral(written *syntax.Lateral) (Node, *scope, error) {
	input, from, err := b.bindFrom(written.Input)
	if err != nil {
		return nil, nil, err
	}
	name, outer := strings.CutSuffix(written.Call.Name, "_outer")
	arguments := b.clauseOver(from, "LATERAL VIEW")
	value, err := arguments.collection(name, written.Call)
	if err != nil {
		return nil, nil, err
	}
	explode := &Explode{Input: arguments.subqueries.attach(input, value), Value: value, Outer: outer || written.Outer}
	node, columns, err := b.nameElements(explode, name == "posexplode", written.Columns)
	if err != nil {
		return nil, nil, err
	}
	added := (&source{Position: written.Position, name: written.Alias}).offer(columns)
	if err := checkDistinctNames(from.sources, added.sources); err != nil {
		return nil, nil, err
	}
	both, err := b.joinScopes(nil, &syntax.Join{Position: written.Position}, from, added)
	return node, both, err
}

// collection returns the array or the map that a lateral view goes through.
func (c clause) collection(name string, call *syntax.Call) (*expr.Expr, error) {
	generator, known := generators[name]
	if !known {
		return nil, call.Errorf("unknown function %q in LATERAL VIEW%s", call.Name, suggest.Hint(name, slices.Sorted(maps.Keys(generators))))
	}
	args, err := bindFunc(c.bind).all(call.Args...)
	switch {
	case err != nil:
		return nil, err
	case generator.function != "":
		return c.call(call.Position, generator.function, args...)
	case len(args) != 1:
		return nil, call.Errorf("%s takes 1 argument, not %d", call.Name, len(args))
	case generator.element != types.Null:
		return place(call.Position).check(expr.Cast(c.Env, args[0], arrayOf(types.Of(generator.element))))
	}
	switch t := args[0].Type; {
	case t.Kind == types.Null:
		return expr.Literal(types.Value{}, arrayOf(t)), nil
	case t.Kind != types.Array && t.Kind != types.Map:
		return nil, call.Errorf("%s takes an ARRAY or a MAP, not %s", call.Name, t)
	}
	return args[0], nil
}

// nameElements gives an Explode its columns. Several names for an element that is a ROW take its fields.
func (b *binder) nameElements(node *Explode, withPosition bool, names []syntax.Name) (Node, []Column, error) {
	var root Node = node
	var columns []Column
	if withPosition {
		node.Position = b.newColumn(names[0].Text, types.Of(types.Int))
		columns = append(columns, node.Position)
	}
	for _, field := range node.Value.Type.Fields {
		node.Elements = append(node.Elements, b.newColumn(names[min(len(columns)+len(node.Elements), len(names)-1)].Text, field.Type.Nullable()))
	}
	if element := node.Elements[0]; len(node.Elements) == 1 && element.Type.Kind == types.Row && len(names) > len(columns)+1 {
		project := passThrough(node)
		for _, field := range element.Type.Fields {
			columns = append(columns, b.compute(project, field.Name, b.compose("struct_element", element.Ref(), text(field.Name))))
		}
		root = project
	} else {
		columns = append(columns, node.Elements...)
	}
	if len(names) != len(columns) {
		return nil, nil, names[0].Errorf("expected as many names as the lateral view has columns, %d, found %d", len(columns), len(names))
	}
	for i, name := range names {
		columns[i].Name = name.Text
	}
	return root, columns, nil
}

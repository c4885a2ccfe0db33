package plan

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/syntax"
)

// The limits of one statement, besides the parser's.
const (
	// MaxColumns bounds a select list, with its stars written out.
	MaxColumns = 50_000
	// MaxTerms bounds the columns, constants and operators once all that is shared is written out:
	// each use of a star or an alias, and each comparison of a BETWEEN or CASE.
	MaxTerms = 2_000_000
	// MaxScans bounds the uses of tables, views and WITH queries.
	MaxScans = 10_000
	// MaxJoins bounds the joins, with each subquery, lateral view, INTERSECT, EXCEPT and window as one.
	MaxJoins = 1000
	// MaxSubqueryDepth bounds subqueries within subqueries. Queries in a FROM do not count.
	MaxSubqueryDepth = 64
	// MaxViewDepth bounds views that read views.
	MaxViewDepth = 100
)

// Context is what binding needs from a session.
type Context struct {
	Env *function.Env
	// Open gets each distinct table once, with its Database filled in, and many at a time so that they open in parallel:
	// first those that the statement names, then those that its views name, and so on. It returns them in the same
	// order. A [*TableError] gets the position of that table's name.
	Open func(tables []syntax.TableName) ([]Table, error)
	// Variable returns the value of @@name.
	Variable func(name string) (*expr.Expr, error)
	// Catalog is the only catalog that a name may start with.
	Catalog string
	// Parameters holds a value for each ? of the statement.
	Parameters []*expr.Expr
}

// Bind resolves a query's names and types, and returns the plan that does what is written, in the order written.
func Bind(query *syntax.Select, context Context) (*Query, error) {
	b := newBinder(context)
	if err := b.openTables(query); err != nil {
		return nil, err
	}
	root, output, err := b.bindSelect(query)
	if err != nil {
		return nil, err
	}
	return b.finish(root, output)
}

// finish turns subqueries into joins, and puts the shared results above the root.
func (b *binder) finish(root Node, output []Column) (*Query, error) {
	if root = b.decorrelate(root); b.failure != nil {
		return nil, b.failure
	}
	for _, shared := range slices.Backward(b.shared) {
		shared.Body, root = root, shared
	}
	return &Query{Root: root, Output: output, NextColumn: b.lastColumn + 1}, nil
}

// BindConstant evaluates an expression without columns to a literal.
func BindConstant(e syntax.Expr, context Context) (*expr.Expr, error) {
	value, err := BindValue(e, context)
	if err != nil {
		return nil, err
	}
	if value.Op != expr.LiteralOp {
		return nil, e.Pos().Errorf("%s does not evaluate to a constant", value)
	}
	return value, nil
}

// binder holds what all the queries of one statement share.
type binder struct {
	Context
	stored      map[*syntax.Table]storedTable
	named       map[*syntax.Table]*definition
	definitions map[*syntax.NamedQuery]*definition
	shared      []*Shared

	outer  *level                   // The query that the one being bound is a subquery of.
	owners map[expr.ColumnID]*level // Of the columns that subqueries read from the queries around them.

	lastColumn expr.ColumnID
	sizes      map[*expr.Expr]int
	failure    error // The first that must was given.

	terms, scans, joins, depth, subqueryDepth, viewDepth int // Held to the limits.
}

func newBinder(context Context) *binder {
	return &binder{Context: context, sizes: map[*expr.Expr]int{}}
}

func (b *binder) newColumn(name string, t types.Type) Column {
	b.lastColumn++
	return Column{ID: b.lastColumn, Name: name, Type: t}
}

// spend counts terms against [MaxTerms].
func (b *binder) spend(at syntax.Position, terms int) error {
	if b.terms += terms; b.terms > MaxTerms {
		return at.Errorf("the statement expands to more than the limit of %d terms", MaxTerms)
	}
	return nil
}

func (b *binder) countJoin(at syntax.Position) error {
	if b.joins++; b.joins > MaxJoins {
		return at.Errorf("the statement has more than the limit of %d joins, subqueries and windows", MaxJoins)
	}
	return nil
}

// size is [expr.Expr.Size] with a long string counted as many terms, because each key of e holds a copy of it.
func (b *binder) size(e *expr.Expr) int {
	if len(e.Args) == 0 {
		const bytesPerTerm = 64
		return 1 + len(e.Value.Str)/bytesPerTerm
	}
	size, known := b.sizes[e]
	if !known {
		size = 1
		for _, arg := range e.Args {
			size = min(size+b.size(arg), MaxTerms+1)
		}
		b.sizes[e] = size
	}
	return size
}

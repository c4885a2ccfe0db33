package sql

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// The limits on what a session keeps by name.
const (
	maxNamed      = 1024
	maxNamedBytes = 16 << 20
)

// named holds the user variables under their names with the @, and the texts of PREPARE under theirs with a ?. Results
// share it, so a change makes a copy.
type named struct{ values map[string]*expr.Expr }

func (n *named) find(name string) *expr.Expr {
	if n == nil {
		return nil
	}
	return n.values[name]
}

// with forgets the name if value is nil.
func (n *named) with(name string, value *expr.Expr) (*named, error) {
	values, bytes := map[string]*expr.Expr{}, 0
	if n != nil {
		maps.Copy(values, n.values)
	}
	if values[name] = value; value == nil {
		delete(values, name)
	}
	for name, value := range values {
		bytes += len(name) + len(value.Value.Str)
	}
	if len(values) > maxNamed || bytes > maxNamedBytes {
		return n, fmt.Errorf("a session may keep %d user variables and statements from PREPARE, of %d MiB in all", maxNamed, maxNamedBytes>>20)
	}
	return &named{values}, nil
}

// variable returns the value of @name, @@name or @@global.name.
func (s *Session) variable(v variables, name string) (*expr.Expr, error) {
	if name, global := strings.CutPrefix(name, syntax.GlobalPrefix); global {
		return s.initialVariables().literal(name)
	} else if !strings.HasPrefix(name, syntax.UserPrefix) {
		return v.literal(name)
	} else if value := v.named.find(name); value != nil {
		return new(*value), nil
	}
	return expr.Literal(types.Value{}, types.Of(types.Null)), nil
}

func (s *Session) prepare(ctx context.Context, prepare *syntax.Prepare, result *Result) (err error) {
	var text *expr.Expr
	if prepare.Text == nil {
		_, err = s.preparedText(prepare.Name)
	} else if text, err = plan.BindConstant(prepare.Text, s.bindContext(s.variables, result.parameters...)); err == nil {
		text = textLiteral(literalText(text, s.variables.zone))
		_, err = s.parsePrepared(ctx, text.Value.Str)
	}
	if err == nil {
		s.variables.named, err = s.variables.named.with("?"+prepare.Name, text)
	}
	return err
}

func (s *Session) preparedText(name string) (string, error) {
	if text := s.variables.named.find("?" + name); text != nil {
		return text.Value.Str, nil
	}
	return "", fmt.Errorf("unknown prepared statement %.80q", name)
}

func (s *Session) parsePrepared(ctx context.Context, text string) (*Statement, error) {
	statement, err := s.warehouse.Prepare(ctx, text)
	if err != nil {
		return nil, fmt.Errorf("in the prepared text: %w", err)
	}
	switch statement.parsed.(type) {
	case *syntax.Prepare, *syntax.Execute:
		return nil, fmt.Errorf("%.40q cannot be prepared", text)
	}
	return statement, nil
}

func (s *Session) execute(ctx context.Context, execute *syntax.Execute) (*Result, error) {
	text, err := s.preparedText(execute.Name)
	if err != nil {
		return nil, err
	}
	statement, err := s.parsePrepared(ctx, text)
	arguments := make([]any, len(execute.Using))
	for i := 0; i < len(arguments) && err == nil; i++ {
		arguments[i], err = plan.BindConstant(execute.Using[i], s.bindContext(s.variables))
	}
	if err != nil {
		return nil, err
	}
	return s.Run(ctx, statement, arguments...)
}

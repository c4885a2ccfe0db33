package sql

import (
	"context"
	"errors"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/sql/exec"
	"github.com/tarnlake/tarn/sql/explain"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Profile runs a query as EXPLAIN ANALYZE does, and returns its operators. It is for Tarn's own front ends.
func (s *Session) Profile(ctx context.Context, statement *Statement) (root *explain.Operator, _ Stats, err error) {
	query, isQuery := statement.parsed.(*syntax.Select)
	if explained, ok := statement.parsed.(*syntax.Explain); ok {
		query = explained.Query
	} else if !isQuery {
		return nil, Stats{}, errors.New("only a query has a profile")
	}
	result := s.newResult(statement)
	s.note(result)
	err = result.within(ctx, func(ctx context.Context) error {
		planned, err := s.plan(ctx, query, result)
		if err != nil {
			return err
		}
		planned.Profile = exec.NewProfile()
		if err = exec.Run(ctx, planned, func(int, *vector.Batch) error { return nil }); err == nil {
			root = explain.Tree(planned.Query, planned.Files, planned.Profile)
		}
		return err
	})
	result.meter.stop()
	result.tally(err)
	return root, result.Stats(), err
}

// Catalog returns where the session finds tables. It is for Tarn's own front ends.
func (s *Session) Catalog() catalog.Catalog { return s.catalog }

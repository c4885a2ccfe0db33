package sql

import (
	"context"
	"fmt"
	"strconv"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// openTable opens the state of a table that a statement names, with its hidden columns. The database must be filled in.
func (s *Session) openTable(ctx context.Context, name syntax.TableName, v variables) (*scan.Table, error) {
	view := scan.View{
		Version: name.Version, Options: name.Travel.Options(), Zone: v.zone, MergeLevelZero: v.mergeLevelZero, RowTracking: true,
	}
	if name.Travel.Time != nil {
		option, value, err := s.timeOption(name.Travel.Time, v)
		if err != nil {
			return nil, err
		}
		if _, given := view.Options[option]; given {
			return nil, fmt.Errorf("a time is given twice for table %s", name.Name)
		}
		view.Options[option] = value
	}
	return catalog.Open(ctx, s.catalog, name.Database, name.Name, view)
}

// timeOption turns what follows AS OF into one of Paimon's options.
func (s *Session) timeOption(moment syntax.Expr, v variables) (option, value string, _ error) {
	literal, err := plan.BindConstant(moment, s.bindContext(v))
	if err != nil {
		return "", "", err
	}
	switch t := literal.Type; {
	case literal.Value.IsNull(), !t.IsString() && !t.IsTimestamp() && t.Kind != types.Date:
		return "", "", fmt.Errorf("AS OF takes a timestamp, a date, a string or a plain number, not %s", literal)
	case t.Kind == types.TimestampLTZ:
		instant := types.MomentOf(literal.Value.Int, t)
		return "scan.timestamp-millis", strconv.FormatInt(1000*instant.Seconds+instant.Nanos/1e6, 10), nil
	}
	return "scan.timestamp", literalText(literal, v.zone), nil
}

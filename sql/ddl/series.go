package ddl

import (
	"fmt"
	"math"
	"time"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/syntax"
)

// stepper returns the name of the partition that starts at a value, and its end, which is at most to.
type stepper func(from, to types.Value) (name string, end types.Value)

// series cuts a range into the partitions of FROM ... TO ... INTERVAL, with Doris's names.
func (e editor) series(p *doris.Partitioning, definition syntax.Partition, whole doris.Partition) (parts []doris.Partition, err error) {
	t := e.Fields[p.Fields[0]].Type
	from, to := whole.From[0], whole.To[0]
	var next stepper
	switch {
	case p.List || len(p.Fields) > 1:
		return nil, definition.Name.Errorf("FROM ... TO needs RANGE partitions over one column")
	case from.IsNull() || types.Compare(from, to) >= 0:
		return nil, definition.Name.Errorf("FROM must be below TO")
	case t.IsInteger() && definition.Unit == "":
		next = numberStepper(definition.Step)
	case t.Kind == types.Date && definition.Unit != "HOUR", t.IsTimestamp():
		next = e.timeStepper(t, definition.Step, definition.Unit)
	default:
		return nil, definition.Name.Errorf("this INTERVAL does not suit a column of type %s", t)
	}
	for from != to {
		if len(parts) == maxPartitions {
			return nil, tooManyPartitions(definition)
		}
		name, end := next(from, to)
		parts, from = append(parts, doris.Partition{Name: name, From: doris.Tuple{from}, To: doris.Tuple{end}}), end
	}
	return parts, nil
}

func numberStepper(step int) stepper {
	return func(from, to types.Value) (string, types.Value) {
		if uint64(to.Int64()-from.Int64()) > uint64(step) {
			to = types.IntValue(from.Int64() + int64(step))
		}
		return fmt.Sprintf("p_%d_%d", from.Int64(), to.Int64()), to
	}
}

// timeStepper ends each partition where a unit starts, so the first may be shorter.
func (e editor) timeStepper(t types.Type, step int, unit string) stepper {
	step = min(step, math.MaxInt32)
	return func(from, to types.Value) (string, types.Value) {
		day, _ := types.ParseDateTime(types.AppendText(nil, from, t, e.zone))
		name, after := nextUnit(time.Unix(day.Wall.Seconds, 0).UTC(), step, unit)
		end, ok := types.ParseValue(after.Format(time.DateTime), t, e.zone)
		if !ok || types.Compare(end, to) > 0 {
			end = to
		}
		return "p_" + name, end
	}
}

func nextUnit(start time.Time, step int, unit string) (name string, end time.Time) {
	year, month, day := start.Date()
	switch unit {
	case "YEAR":
		return start.Format("2006"), time.Date(year+step, 1, 1, 0, 0, 0, 0, time.UTC)
	case "MONTH":
		return start.Format("200601"), time.Date(year, month+time.Month(step), 1, 0, 0, 0, 0, time.UTC)
	case "WEEK":
		weekYear, week := start.ISOWeek()
		monday := day - (int(start.Weekday())+6)%7
		return fmt.Sprintf("%d_%02d", weekYear, week), time.Date(year, month, monday+7*step, 0, 0, 0, 0, time.UTC)
	case "HOUR":
		return start.Format("2006010215"), time.Date(year, month, day, start.Hour()+step, 0, 0, 0, time.UTC)
	}
	return start.Format("20060102"), time.Date(year, month, day+step, 0, 0, 0, 0, time.UTC)
}

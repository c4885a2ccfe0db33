package expr_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/expr"
)

// scanConditions are those that a scan could take over. {near} is a time near a change of clocks.
func scanConditions() grammar {
	g := maps.Clone(anyExpression)
	maps.Copy(g, grammar{
		"TRUTH": `{number} {compare} {numeral}; {numeral} {compare} {number}; {number} IN ({numeral}, {numeral}, {numeral});
			{moment} {compare} '{near}'; {moment} {compare} '{near}'; {moment} BETWEEN '{near}' AND '{near}';
			{moment} IN ('{near}', '{near}', NULL); date({moment}) {compare} date('{near}'); year({moment}) {compare} year('{near}');
			datediff({moment}, '{near}') {compare} 0; {number} IS NULL; {moment} IS NULL; s LIKE {pattern}; starts_with(s, 'é');
			s {compare} 'a'; s IN ('a', 'b', NULL); flag`,
		"truth":  "(NOT ({TRUTH})); (NOT ({truth})); ({truth} AND {truth}); ({truth} OR {truth}); (({truth}) IS NOT TRUE); (({truth}) IS NULL)",
		"NUMBER": "tiny; whole; big; price; wide; dbl; flag",
		"number": `CAST({NUMBER} AS {type}); CAST({number} AS {type}); ({NUMBER} + {numeral}); ({numeral} - {NUMBER});
			({NUMBER} - {numeral}); floor({NUMBER}); ceil({number}); round({NUMBER}, {digits}); truncate({NUMBER}, {digits}); {NUMBER}`,
		"digits": "-1; 0; 1; 2; 12",
		"MOMENT": "d; ms; ns; z; z; z",
		"moment": `{MOMENT}; date({MOMENT}); date_trunc('{unit}', {MOMENT}); date_trunc({moment}, '{unit}'); last_day({MOMENT});
			({MOMENT} + INTERVAL {digits} {unit}); ({moment} - INTERVAL {digits} {unit}); CAST({MOMENT} AS DATE);
			CAST({MOMENT} AS DATETIME(0)); CAST({moment} AS DATETIME(6)); CAST({MOMENT} AS TIMESTAMPTZ); CAST({MOMENT} AS TIMESTAMPTZ(0))`,
	})
	return g
}

// clockChanges has changes at night, at midnight, across midnight, by half an hour, and by a whole day.
var clockChanges = []struct{ zone, instant string }{
	{"America/New_York", "2024-03-10T07:00:00Z"}, {"America/New_York", "2024-11-03T06:00:00Z"},
	{"America/Sao_Paulo", "2017-10-15T03:00:00Z"}, {"America/Sao_Paulo", "2018-02-18T02:00:00Z"},
	{"America/Havana", "2023-11-05T05:00:00Z"}, {"America/St_Johns", "2006-10-29T02:31:00Z"},
	{"Australia/Lord_Howe", "2024-04-06T15:00:00Z"}, {"Pacific/Apia", "2011-12-30T10:00:00Z"},
	{"Asia/Shanghai", "2023-12-31T16:00:00Z"}, {"UTC", "1970-01-01T00:00:00Z"},
}

func TestPredicatesAcceptTheTrueRows(t *testing.T) {
	g := scanConditions()
	vectortest.Seeds(t, 800, func(r *rand.Rand) {
		change := vectortest.Pick(r, clockChanges...)
		instant, _ := time.Parse(time.RFC3339, change.instant)
		tb := randomTable(t, r, change.zone, 80)
		near := func() time.Time {
			step := vectortest.Pick(r, 15*time.Minute, 30*time.Minute, time.Hour, 24*time.Hour)
			nudge := vectortest.Pick(r, 0, 0, 0, -1, 1, -time.Second/2, -time.Second/2-1)
			return instant.Add(time.Duration(r.IntN(9)-4)*step + nudge).In(tb.env.Zone)
		}
		g["near"] = fmt.Sprintf("%s; %s; %s; %s", near().Format(time.DateOnly), near().Format(time.DateTime),
			near().Add(time.Hour).UTC().Format(time.DateTime), near().Format("2006-01-02 15:04:05.999999"))
		tb.setMoments(near)
		e := tb.mustBind(t, g.expand(r, "truth", r.IntN(3)))
		tb.keep(func(row int) bool { _, ok := tb.interpret(e, row); return ok })
		values, err := tb.evaluate(r, e)
		if err != nil {
			t.Fatal(err)
		}
		tb.checkCondition(t, r, e, values[0])
	})
}

// setMoments redraws most values of the date and timestamp columns.
func (tb *table) setMoments(draw func() time.Time) {
	for c, as := range tb.types {
		for row := 4; row < tb.rows() && (as.Kind == types.Date || as.IsTimestamp()); row++ {
			moment := draw()
			_, offset := moment.Zone()
			if as.Kind == types.TimestampLTZ {
				offset = 0
			}
			m := types.Moment{Seconds: moment.Unix() + int64(offset), Nanos: int64(moment.Nanosecond())}
			tb.columns[c][row] = types.WideValue(m.As(as))
		}
	}
}

func TestRewritesThatMustPrune(t *testing.T) {
	tb := randomTable(t, rand.New(rand.NewPCG(1, 1)), "America/New_York", 1)
	for condition, plain := range map[string]string{
		"date_trunc('month', ms) = '2024-02-01'":     "ms >= '2024-02-01' AND ms < '2024-03-01'",
		"date_trunc(ns, 'day') > '2024-02-01 00:01'": "ns >= '2024-02-02'",
		"date_trunc('month', d) = '2024-02-02'":      "FALSE",
		"date(z) = '2024-03-10'":                     "z >= '2024-03-10 05:00:00Z' AND z < '2024-03-11 04:00:00Z'",
		"date(z) = '2024-11-03'":                     "z >= '2024-11-03 04:00:00Z' AND z < '2024-11-04 05:00:00Z'",
		"year(z) IN (2023, 2024)":                    "z >= '2023-01-01' AND z < '2025-01-01'",
		"NOT year(d) = 1995":                         "d < '1995-01-01' OR d > '1995-12-31'",
		"d < '1995-03-15 12:00:00'":                  "d <= '1995-03-15'",
		"CAST(whole AS BIGINT) = 5":                  "whole = 5",
		"CAST(price AS DOUBLE) <= 0.07":              "price <= 0.07",
		"whole > 2.5":                                "whole >= 3",
		"wide < 0.00000000001":                       "wide <= 0",
		"floor(whole) = 3":                           "whole = 3",
		"round(price, 2) > 3":                        "price > 3",
		"whole + 1 > 5":                              "whole > 4",
		"whole NOT IN (1, NULL)":                     "FALSE",
		"s LIKE 'ab%'":                               "s >= 'ab' AND s < 'ac'",
		"NOT (s LIKE 'a\\%' OR tiny IS NULL)":        "s <> 'a%' AND tiny IS NOT NULL",
	} {
		got, exact := tb.toPredicate(tb.mustBind(t, condition))
		if want, _ := tb.toPredicate(tb.mustBind(t, plain)); !exact || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s gives %v (exact: %t), want %v", condition, got, exact, want)
		}
	}
}

func TestPredicatesLeaveOutWhatTheyCannotUse(t *testing.T) {
	tb := randomTable(t, rand.New(rand.NewPCG(1, 1)), "UTC", 1)
	onlyFlag := func(id expr.ColumnID) int { return -int(id) }
	for condition, want := range map[string]predicate.Predicate{
		"flag AND tiny = 1":       predicate.In(0, predicate.OneOf(types.BoolValue(true))),
		"flag OR tiny = 1":        predicate.True(),
		"NOT (flag AND tiny = 1)": predicate.True(),
	} {
		if got, exact := expr.ToPredicate(tb.env, tb.mustBind(t, condition), onlyFlag); exact || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s gives %v (exact: %t), want %v", condition, got, exact, want)
		}
	}
}

package syntax

import "strings"

const strayInterval = "an INTERVAL can only be added to or subtracted from a date or timestamp"

// units gives the stem of the functions that count in each unit, such as days_add and days_diff.
var units = map[string]string{
	"YEAR": "years", "QUARTER": "quarters", "MONTH": "months", "WEEK": "weeks",
	"DAY": "days", "HOUR": "hours", "MINUTE": "minutes", "SECOND": "seconds",
	"YEARS": "years", "QUARTERS": "quarters", "MONTHS": "months", "WEEKS": "weeks",
	"DAYS": "days", "HOURS": "hours", "MINUTES": "minutes", "SECONDS": "seconds",
	"MILLISECOND": "milliseconds", "MICROSECOND": "microseconds", "MILLISECONDS": "milliseconds", "MICROSECONDS": "microseconds",
}

// dateParts gives the function for each part that EXTRACT knows.
var dateParts = map[string]string{
	"YEAR": "year", "QUARTER": "quarter", "MONTH": "month", "WEEK": "week", "DAY": "day",
	"HOUR": "hour", "MINUTE": "minute", "SECOND": "second", "MICROSECOND": "microsecond",
	"DAYOFWEEK": "dayofweek", "DAYOFYEAR": "dayofyear", "DOY": "dayofyear",
}

type interval struct {
	amount Expr
	unit   string
}

// move returns the call that moves a date by i, in the direction "add" or "sub".
func (i interval) move(at Position, date Expr, direction string) Expr {
	return call(at, i.unit+"_"+direction, date, i.amount)
}

func (p *parser) interval() interval {
	p.expect("INTERVAL")
	amount := p.value()
	if quoted, ok := amount.(*Literal); ok && quoted.Kind == StringLiteral {
		number := strings.TrimPrefix(strings.TrimSpace(quoted.Text), "+")
		if !isDigits(strings.TrimPrefix(number, "-")) {
			fail(quoted, "expected a whole number and then a unit, as in INTERVAL '3' DAY, found %s", excerpt(quoted.Text))
		}
		amount = &Literal{quoted.Position, NumberLiteral, number}
	}
	return interval{amount, p.unit()}
}

func (p *parser) unit() string { return choose(p, units, "a unit from YEAR to MICROSECOND") }

func (p *parser) extract(at Position) Expr {
	function := choose(p, dateParts, "a part of a date, such as YEAR")
	p.expect("FROM")
	return call(at, function, p.expr())
}

// timestampArithmetic reads the arguments of TIMESTAMPADD or TIMESTAMPDIFF.
func (p *parser) timestampArithmetic(name token) Expr {
	unit := p.unit()
	p.expect(",")
	first := p.expr()
	p.expect(",")
	if name.key == "TIMESTAMPADD" {
		return interval{first, unit}.move(name.Position, p.expr(), "add")
	}
	return call(name.Position, unit+"_diff", p.expr(), first)
}

// dateArithmetic reads a date and then an interval or a number of days.
func (p *parser) dateArithmetic(at Position, direction string) Expr {
	date := p.expr()
	p.expect(",")
	if p.at("INTERVAL") {
		return p.interval().move(at, date, direction)
	}
	return interval{p.expr(), "days"}.move(at, date, direction)
}

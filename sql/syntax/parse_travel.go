package syntax

import (
	"math"
	"net/url"
	"strconv"
	"strings"
)

// Travel says which state of a table is read, in the ways other than VERSION AS OF. It can be compared.
type Travel struct {
	// Time is the constant after AS OF, if that is no plain number.
	Time Expr

	options string
}

// Options returns the travel as Paimon's options for one read, such as scan.tag-name, without its Time.
func (t Travel) Options() map[string]string {
	values, _ := url.ParseQuery(t.options) // It was encoded by Encode.
	options := make(map[string]string, len(values))
	for key := range values {
		options[key] = values.Get(key)
	}
	return options
}

const versionOption = "scan.version"

// travelOptions collects what follows a table's name.
type travelOptions struct {
	url.Values
	time Expr
}

func (o *travelOptions) set(at Position, key, value string) {
	if o.Has(key) {
		fail(at, "%s is given twice for this table", excerpt(key))
	}
	o.Set(key, value)
}

// travel reads what may follow a table's name, in Doris's, Spark's and Flink's spellings.
func (p *parser) travel(table *TableName) Travel {
	o := &travelOptions{Values: url.Values{}}
	if table.Database == "" && p.at("(") {
		p.incrementalFunction(table, o)
	}
	for {
		switch {
		case p.accept("@"):
			p.tableParameter(o)
		case p.atOptionsHint():
			p.optionsHint(o)
		case p.at("FOR") && p.peek().key != "UPDATE":
			p.advance()
			p.asOf(o)
		case p.atAsOf():
			p.asOf(o)
		default:
			table.Version = o.Get(versionOption)
			o.Del(versionOption)
			return Travel{Time: o.time, options: o.Encode()}
		}
	}
}

// refuseLateTravel fails at a travel that follows a table's alias.
func (p *parser) refuseLateTravel() {
	if p.at("FOR") && p.peek().key != "UPDATE" || p.atAsOf() || p.atOptionsHint() {
		fail(p.token, "AS OF and the OPTIONS hint must come before the alias")
	}
}

// atAsOf tells Spark's VERSION AS OF from a table whose alias is version.
func (p *parser) atAsOf() bool {
	return p.at("VERSION", "SYSTEM_VERSION", "TIME", "TIMESTAMP", "SYSTEM_TIME") && p.peek().key == "AS"
}

func (p *parser) asOf(o *travelOptions) {
	at, unit := p.token.Position, p.token.key
	if !p.accept("TIME", "TIMESTAMP", "SYSTEM_TIME") {
		if !p.accept("SYSTEM_VERSION") {
			p.expect("VERSION")
		}
		p.expect("AS", "OF")
		o.set(at, versionOption, p.snapshotOrTag())
		return
	}
	p.expect("AS", "OF")
	if o.time != nil {
		fail(at, "a time is given twice for this table")
	}
	time := p.value()
	number, ok := time.(*Literal)
	if !ok || number.Kind != NumberLiteral {
		o.time = time
		return
	}
	// Doris counts milliseconds after TIME, and Spark seconds.
	millis, err := strconv.ParseFloat(number.Text, 64)
	if unit != "TIME" {
		millis *= 1000
	}
	if err != nil || math.Abs(millis) > 1<<53 {
		fail(number, "the time %s is out of range", excerpt(number.Text))
	}
	o.set(at, "scan.timestamp-millis", strconv.FormatInt(int64(math.Round(millis)), 10))
}

func (p *parser) snapshotOrTag() string {
	isTag := p.token.kind == stringToken && p.token.text != ""
	isSnapshot := p.token.kind == numberToken && isDigits(p.token.text)
	if !isTag && !isSnapshot {
		p.expected("a snapshot id, or a tag in quotes")
	}
	return p.advance().text
}

// pairs reads 'key' = 'value', one or more times.
func (p *parser) pairs(each func(key token, value string)) {
	for ok := true; ok; ok = p.accept(",") {
		if p.token.kind != stringToken && !p.atName() {
			p.expected("a name in quotes")
		}
		key := p.advance()
		p.expect("=")
		if p.token.kind != stringToken && p.token.kind != numberToken && !p.at("TRUE", "FALSE") {
			p.expected("a value in quotes")
		}
		each(key, p.advance().text)
	}
}

var tableParameters = map[string]string{"TAG": "scan.tag-name", "BRANCH": "branch", "INCR": "", "OPTIONS": ""}

// tableParameter reads Doris's @tag(..), @branch(..), @incr(..) or @options(..).
func (p *parser) tableParameter(o *travelOptions) {
	word := p.token
	option := choose(p, tableParameters, "tag, branch, incr or options")
	p.expect("(")
	switch {
	case word.key == "INCR":
		p.increment(word.Position, o)
	case word.key == "OPTIONS":
		p.pairs(func(key token, value string) { o.set(key.Position, key.text, value) })
	case p.peek().key == "=":
		p.pairs(func(key token, value string) {
			if !strings.EqualFold(key.text, "name") {
				fail(key, "expected 'name', found %s", excerpt(key.text))
			}
			o.set(key.Position, option, value)
		})
	case p.token.kind == stringToken, p.token.kind == numberToken, p.token.kind == wordToken, p.token.kind == quotedToken:
		o.set(word.Position, option, p.advance().text)
	default:
		p.expected("a name")
	}
	p.expect(")")
}

func (p *parser) increment(at Position, o *travelOptions) {
	given := &travelOptions{Values: url.Values{}}
	p.pairs(func(key token, value string) {
		switch name := strings.ToLower(key.text); name {
		case "incrementalbetweenscanmode":
			o.set(key.Position, "incremental-between-scan-mode", value)
		case "startsnapshotid", "endsnapshotid", "starttimestamp", "endtimestamp":
			if !isDigits(value) {
				fail(key, "%s takes a whole number, not %s", key.text, excerpt(value))
			}
			given.set(key.Position, name, value)
		default:
			fail(key, "@incr takes startSnapshotId, endSnapshotId, startTimestamp, endTimestamp and incrementalBetweenScanMode, not %s",
				excerpt(key.text))
		}
	})
	if len(given.Values) == 1 && given.Has("starttimestamp") {
		given.Set("endtimestamp", strconv.FormatInt(math.MaxInt64, 10))
	}
	for suffix, option := range map[string]string{"snapshotid": "incremental-between", "timestamp": "incremental-between-timestamp"} {
		if len(given.Values) == 2 && given.Has("start"+suffix) && given.Has("end"+suffix) {
			o.set(at, option, given.Get("start"+suffix)+","+given.Get("end"+suffix))
			return
		}
	}
	fail(at, "@incr needs either startSnapshotId and endSnapshotId, or startTimestamp with or without endTimestamp")
}

func (p *parser) atOptionsHint() bool {
	return p.token.kind == hintToken && p.insideHint().at("OPTIONS")
}

// optionsHint reads Flink's /*+ OPTIONS('key' = 'value') */.
func (p *parser) optionsHint(o *travelOptions) {
	for inner := p.insideHint(); inner.token.kind != endToken; inner.accept(",") {
		inner.expect("OPTIONS", "(")
		inner.pairs(func(key token, value string) { o.set(key.Position, key.text, value) })
		inner.expect(")")
	}
	p.advance()
}

// incrementalFunctions are Spark's. After the table, the arguments of each are the value of an option.
var incrementalFunctions = map[string]struct {
	option    string
	arguments int
}{
	"paimon_incremental_query":             {"incremental-between", 2},
	"paimon_incremental_between_timestamp": {"incremental-between-timestamp", 2},
	"paimon_incremental_to_auto_tag":       {"incremental-to-auto-tag", 1},
}

// incrementalFunction replaces the name of such a function with that of the table that it reads.
func (p *parser) incrementalFunction(table *TableName, o *travelOptions) {
	function, ok := incrementalFunctions[strings.ToLower(table.Name)]
	if !ok {
		return
	}
	at := p.advance().Position
	name := p.take(stringToken, "a table's name in quotes")
	switch parts := strings.Split(strings.ReplaceAll(name.text, "`", ""), "."); len(parts) {
	case 1:
		table.Name = parts[0]
	case 2:
		table.Database, table.Name = parts[0], parts[1]
	default:
		fail(name, "a catalog name is not supported; write database.table")
	}
	ends := make([]string, function.arguments)
	for i := range ends {
		if p.expect(","); p.token.kind != stringToken && p.token.kind != numberToken {
			p.expected("a number or a string")
		}
		ends[i] = p.advance().text
	}
	p.expect(")")
	o.set(at, function.option, strings.Join(ends, ","))
}

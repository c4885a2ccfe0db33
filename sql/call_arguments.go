package sql

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// argument is a constant, as text. NULL and the empty string stand for none, as they do in Flink.
type argument struct {
	syntax.Position
	text     string
	isNumber bool
}

func (c *call) bind(p procedure, given []syntax.Argument) error {
	values := make([]argument, len(given))
	positional := 0
	for i, item := range given {
		if values[i].Position = c.at; item.Name.Text == "" {
			positional++
		}
		if item.Value == nil {
			continue
		}
		literal, err := plan.BindConstant(item.Value, c.bindContext(c.variables))
		if err != nil {
			return err
		}
		if values[i].Position = item.Value.Pos(); !literal.Value.IsNull() {
			values[i].text, values[i].isNumber = literalText(literal, c.variables.zone), literal.Type.IsInteger()
		}
	}
	parameters := strings.Fields(strings.ReplaceAll(p.parameters, "!", ""))
	order := positionalOrder(p.name, parameters, values[:positional])
	if positional > len(order) {
		return values[len(order)].Errorf("sys.%s takes at most %d arguments: %s", p.name, len(order), strings.Join(order, ", "))
	}
	c.arguments = map[string]argument{}
	for i, item := range given {
		var name string
		if i < positional {
			name = order[i]
		} else if name = findParameter(parameters, item.Name.Text); name == "" {
			return item.Name.Errorf("sys.%s has no argument %q%s", p.name, item.Name.Text,
				suggest.Hint(item.Name.Text, strings.Split(strings.Join(parameters, "|"), "|")))
		}
		if _, repeated := c.arguments[name]; repeated {
			return item.Name.Errorf("the argument %s is given twice", name)
		}
		c.arguments[name] = values[i]
	}
	for parameter := range strings.FieldsSeq(p.parameters) {
		if name, _, required := strings.Cut(parameter, "!"); required && !c.has(name) {
			return c.at.Errorf("sys.%s needs the argument %s", p.name, name)
		}
	}
	return nil
}

func findParameter(parameters []string, name string) string {
	for _, parameter := range parameters {
		spellings := strings.Split(parameter, "|")
		if slices.ContainsFunc(spellings, func(spelling string) bool { return strings.EqualFold(spelling, name) }) {
			return spellings[0]
		}
	}
	return ""
}

// positionalOrder returns Flink's order, unless the values show that they are in Spark's, or in one of Flink's older forms.
func positionalOrder(procedure string, parameters []string, values []argument) (order []string) {
	at := func(i int) argument { return append(slices.Clip(values), make([]argument, 4)...)[i] }
	isOneOf := func(i int, words ...string) bool { return slices.Contains(words, strings.ToLower(at(i).text)) }
	switch {
	case procedure == "compact" && isOneOf(2, "full", "minor"):
		parameters = strings.Fields("table partitions compact_strategy order_strategy order_by where options partition_idle_time buckets")
	case procedure == "compact_database" && !isOneOf(1, "", "divided", "combined"):
		parameters = strings.Fields("including_databases including_tables excluding_tables table_options")
	case procedure == "rollback_to" && len(values) == 2 && at(1).isNumber:
		parameters = strings.Fields("table snapshot_id")
	case procedure == "create_tag" && len(values) == 3 && strings.Trim(at(2).text, "-0123456789") != "":
		parameters = strings.Fields("table tag time_retained")
	}
	for _, parameter := range parameters {
		name, _, _ := strings.Cut(parameter, "|")
		order = append(order, name)
	}
	return order
}

func (c *call) text(name string) string { return c.arguments[name].text }

func (c *call) has(name string) bool { return strings.TrimSpace(c.text(name)) != "" }

func (c *call) faultf(name, format string, args ...any) {
	if c.err == nil {
		c.err = c.arguments[name].Errorf(format, args...)
	}
}

func (c *call) require(ok bool, name, expected string) {
	if !ok && c.has(name) {
		c.faultf(name, "%s must be %s, not %q", name, expected, c.text(name))
	}
}

// refuse faults the first of some arguments that is given.
func (c *call) refuse(reason string, names ...string) {
	for _, name := range names {
		if c.has(name) {
			c.faultf(name, "the argument %s is not supported: %s", name, reason)
		}
	}
}

// count returns nil if the argument is not given.
func (c *call) count(name string) *int64 {
	if !c.has(name) {
		return nil
	}
	n, err := strconv.ParseInt(strings.TrimSpace(c.text(name)), 10, 64)
	c.require(err == nil && n > 0, name, "a whole number above 0")
	return &n
}

func (c *call) flag(name string) bool {
	value, ok := types.ParseBoolean([]byte(c.text(name)))
	c.require(ok, name, "true or false")
	return value
}

// choice returns one of some words, of which the first is the default.
func (c *call) choice(name string, words ...string) string {
	word := strings.ToLower(strings.TrimSpace(c.text(name)))
	if c.require(slices.Contains(words, word), name, strings.Join(words, " or ")); word == "" {
		return words[0]
	}
	return word
}

// duration returns nil if the argument is not given. A bare number, which Paimon takes for milliseconds, is refused.
func (c *call) duration(name string) *time.Duration {
	if !c.has(name) {
		return nil
	}
	duration, ok := snapshot.ParseDuration(c.text(name))
	c.require(ok && (duration == 0 || strings.Trim(c.text(name), " 0123456789") != ""), name, "a duration with a unit, such as '7 d'")
	return &duration
}

// instant reads a time in the session's zone. It returns zero if the argument is not given.
func (c *call) instant(name string) time.Time {
	if !c.has(name) {
		return time.Time{}
	}
	micros := types.TimestampOf(6)
	micros.Kind = types.TimestampLTZ
	value, ok := types.ParseValue(strings.TrimSpace(c.text(name)), micros, c.variables.zone)
	c.require(ok, name, "a time, such as '2024-01-31 08:00:00'")
	moment := types.MomentOf(value.Int, micros)
	return time.Unix(moment.Seconds, moment.Nanos)
}

// options reads 'key=value,key=value'. A piece without = belongs to the value before it.
func (c *call) options(name string) map[string]string {
	options, key := map[string]string{}, ""
	for piece := range strings.SplitSeq(c.text(name), ",") {
		switch before, value, found := strings.Cut(piece, "="); {
		case found:
			key = strings.TrimSpace(before)
			options[key] = strings.TrimSpace(value)
		case strings.TrimSpace(piece) != "":
			options[key] += "," + strings.TrimSpace(piece)
		}
	}
	if _, nameless := options[""]; nameless {
		c.faultf(name, "%s must be 'key=value,key=value'", name) // The text may hold a secret.
	}
	if _, found := options["branch"]; found {
		c.faultf(name, "the option branch is not supported: name the table as TABLE$branch_NAME")
	}
	return options
}

package function

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/tarnlake/tarn/internal/types"
)

// definition describes a function or operator.
type definition struct {
	names   string             // Separated by spaces; the first is the one that plans use.
	params  string             // The kinds that coerce knows; [optional ones] come last, and ... repeats the last.
	result  func(*Call) error  // Sets the result's type, and may ask for other casts or mark the call as fallible.
	run     routine            // For a function that keeps nothing between batches.
	prepare func(Call) routine // For one that does. With neither, package expr evaluates the call itself.
	traits  trait
}

type trait uint8

const (
	seesNulls trait = 1 << iota // A NULL argument need not make the result NULL.
	fallible                    // Some row may raise an error, whatever the types.
	volatile                    // The same arguments give different results.
	rising                      // A larger first argument never gives a smaller result.
	infix                       // Written between its two arguments.
	unlisted                    // Users reach it through other syntax, if at all.
)

func (d *definition) name() string {
	name, _, _ := strings.Cut(d.names, " ")
	return name
}

// table lists every function.
func table() []definition {
	boolean, integer, double, text := returns(types.Boolean), returns(types.Int), returns(types.Double), returns(types.Varchar)
	tiny, date := returns(types.TinyInt), returns(types.Date)
	all := []definition{
		// Operators. Package expr brings the operands of comparisons to one form, nullif's included.
		{names: "+", params: "number, number", result: arithmeticType, prepare: newArithmetic, traits: infix | rising},
		{names: "-", params: "number, number", result: arithmeticType, prepare: newArithmetic, traits: infix | rising},
		{names: "*", params: "number, number", result: arithmeticType, prepare: newArithmetic, traits: infix},
		{names: "/", params: "number, number", result: arithmeticType, prepare: newArithmetic, traits: infix},
		{names: "% mod", params: "number, number", result: arithmeticType, prepare: newArithmetic, traits: infix},
		{names: "div", params: "integer, integer", result: integerQuotientType, run: integerQuotient, traits: infix},
		{names: "negate", params: "number", result: signedType, run: changeSign, traits: unlisted},
		{names: "=", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: "<> !=", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: "<", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: "<=", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: ">", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: ">=", params: "value, value", result: boolean, prepare: newComparison, traits: infix},
		{names: "<=>", params: "value, value", result: boolean, prepare: newComparison, traits: infix | seesNulls},
		{names: "align_scale", params: "number, integer", result: alignedType, run: alignScale, traits: unlisted | rising},
		{names: "not", params: "boolean", result: boolean, run: not, traits: unlisted},
		{names: "xor", params: "boolean, boolean", result: boolean, run: xor, traits: infix},
		{names: "is_null", params: "value", result: boolean, run: isNull, traits: unlisted | seesNulls},
		{names: "like", params: "string, string[, string]", result: likeType, prepare: newLike, traits: infix},
		{names: "regexp rlike", params: "string, string", result: regexpType(types.Boolean), prepare: withRegexp(regexpMatch), traits: infix},

		// Conditional.
		{names: "if", params: "boolean, value, value", result: commonFrom(1), traits: seesNulls},
		{names: "coalesce", params: "value...", result: commonFrom(0), traits: seesNulls},
		{names: "ifnull nvl", params: "value, value", result: commonFrom(0), traits: seesNulls},
		{names: "nullif", params: "value, value", result: likeFirst, traits: seesNulls},
		{names: "greatest", params: "value...", result: commonFrom(0), run: extreme},
		{names: "least", params: "value...", result: commonFrom(0), run: extreme},

		// Numeric.
		{names: "abs", params: "number", result: signedType, run: changeSign},
		{names: "ceil ceiling", params: "number[, integer]", result: roundedType, run: rounded(types.Ceiling, math.Ceil), traits: rising},
		{names: "floor", params: "number[, integer]", result: roundedType, run: rounded(types.Floor, math.Floor), traits: rising},
		{names: "round", params: "number[, integer]", result: roundedType, run: rounded(types.HalfUp, math.Round), traits: rising},
		{names: "truncate", params: "number[, integer]", result: roundedType, run: rounded(types.TowardZero, math.Trunc), traits: rising},
		{names: "pow power", params: "double, double", result: double, run: power},
		{names: "sqrt", params: "double", result: double, run: ofDouble(math.Sqrt, 0)},
		{names: "exp", params: "double", result: double, run: ofDouble(math.Exp, math.Inf(-1))},
		{names: "ln", params: "double", result: double, run: ofDouble(math.Log, leastPositive)},
		{names: "log", params: "double[, double]", result: double, run: logarithm},
		{names: "log2", params: "double", result: double, run: ofDouble(math.Log2, leastPositive)},
		{names: "log10", params: "double", result: double, run: ofDouble(log10, leastPositive)},
		{names: "sign", params: "double", result: tiny, run: sign},
		{names: "pmod", params: "number, number", result: positiveModulusType, run: positiveModulus},
		{names: "pi", result: double, run: pi},
		{names: "rand random", params: "[constant]", result: randomType, prepare: newRandom, traits: volatile},

		// String.
		{names: "concat", params: "string...", result: text, run: concat, traits: fallible},
		{names: "concat_ws", params: "string, string...", result: text, run: concatWithSeparator, traits: fallible | seesNulls},
		{names: "length", params: "string", result: integer, run: textMeasure(byteCount)},
		{names: "char_length character_length", params: "string", result: integer, run: textMeasure(charCount)},
		{names: "lower lcase", params: "string", result: text, run: rewritten(appendLower)},
		{names: "upper ucase", params: "string", result: text, run: rewritten(appendUpper)},
		{names: "substring substr", params: "string, integer[, integer]", result: text, run: substring},
		{names: "substring_index", params: "string, string, integer", result: text, run: substringIndex},
		{names: "left", params: "string, integer", result: text, run: left},
		{names: "right", params: "string, integer", result: text, run: right},
		{names: "trim", params: "string[, string]", result: text, run: trimmed},
		{names: "ltrim", params: "string[, string]", result: text, run: trimmed},
		{names: "rtrim", params: "string[, string]", result: text, run: trimmed},
		{names: "lpad", params: "string, integer, string", result: text, run: padded, traits: fallible},
		{names: "rpad", params: "string, integer, string", result: text, run: padded, traits: fallible},
		{names: "replace", params: "string, string, string", result: text, run: replace, traits: fallible},
		{names: "repeat", params: "string, integer", result: text, run: repeat, traits: fallible},
		{names: "reverse", params: "string", result: text, run: rewritten(appendReversed)},
		{names: "instr", params: "string, string", result: integer, run: position(0)},
		{names: "locate position", params: "string, string[, integer]", result: integer, run: position(1)},
		{names: "starts_with", params: "string, string", result: boolean, run: textTest(bytes.HasPrefix)},
		{names: "ends_with", params: "string, string", result: boolean, run: textTest(bytes.HasSuffix)},
		{names: "split_part", params: "string, string, integer", result: text, run: splitPart},
		{names: "split_by_string", params: "string, string", result: returnsArray, traits: unlisted},
		{names: "find_in_set", params: "string, string", result: integer, run: findInSet},
		{names: "regexp_extract", params: "string, string, integer", result: regexpType(types.Varchar), prepare: withRegexp(regexpExtract)},
		{names: "regexp_replace", params: "string, string, string", result: regexpType(types.Varchar), prepare: withRegexp(regexpReplace), traits: fallible},
		{names: "md5", params: "string", result: text, run: rewritten(appendMD5)},
		{names: "hex", params: "value", result: hexType, run: hexadecimal},

		// Time. Each unit adds three more functions.
		{names: "now current_timestamp localtimestamp", params: "[integer]", result: nowType, run: current},
		{names: "curdate current_date", result: date, run: current},
		{names: "curtime current_time", result: returns(types.Time), run: current},
		{names: "date to_date", params: "datetime", result: date, run: castMoments, traits: rising},
		{names: "year", params: "datetime", result: integer, run: dayField(year), traits: rising},
		{names: "quarter", params: "datetime", result: tiny, run: dayField(quarter)},
		{names: "month", params: "datetime", result: tiny, run: dayField(month)},
		{names: "week", params: "datetime[, integer]", result: tiny, run: week},
		{names: "weekofyear", params: "datetime", result: tiny, run: dayField(isoWeek)},
		{names: "yearweek", params: "datetime[, integer]", result: returns(types.BigInt), run: yearWeek},
		{names: "day dayofmonth", params: "datetime", result: tiny, run: dayField(day)},
		{names: "dayofweek", params: "datetime", result: tiny, run: field(dayOfWeek)},
		{names: "weekday", params: "datetime", result: tiny, run: field(weekday)},
		{names: "dayofyear", params: "datetime", result: returns(types.SmallInt), run: dayField(dayOfYear)},
		{names: "dayname", params: "datetime", result: text, run: formattedAs("%W")},
		{names: "monthname", params: "datetime", result: text, run: formattedAs("%M")},
		{names: "hour", params: "time", result: tiny, run: field(hour)},
		{names: "minute", params: "time", result: tiny, run: field(minute)},
		{names: "second", params: "time", result: tiny, run: field(second)},
		{names: "microsecond", params: "time", result: integer, run: field(microsecond)},
		{names: "datediff", params: "datetime, datetime", result: returns(types.BigInt), run: dateDifference, traits: rising},
		{names: "timediff", params: "time, time", result: timeDifferenceType, run: timeDifference},
		{names: "date_trunc", params: "value, value", result: truncatedType, prepare: newTruncation, traits: rising},
		{names: "date_format", params: "datetime, string", result: text, run: dateFormat},
		{names: "str_to_date", params: "string, string", result: scannedType, run: stringToDate},
		{names: "from_unixtime", params: "integer[, string]", result: text, run: fromUnixTime},
		{names: "unix_timestamp", params: "[value, string]", result: unixTimestampType, run: unixTimestamp},
		{names: "convert_tz", params: "datetime, string, string", result: convertedType, prepare: newZoneConversion},
		{names: "last_day", params: "datetime", result: date, run: lastDay, traits: rising},
		{names: "makedate", params: "integer, integer", result: date, run: makeDate},

		// System.
		{names: "version", result: text, run: version},
		{names: "database schema", result: text, run: database},
	}
	for _, u := range units {
		all = append(all, u.definitions()...)
	}
	return all
}

// byName is built on first use, which keeps it out of the start of every process.
var byName struct {
	sync.Once
	definitions map[string]*definition
}

func definitions() map[string]*definition {
	byName.Do(func() {
		all := table()
		byName.definitions = make(map[string]*definition, 2*len(all))
		for i := range all {
			for name := range strings.FieldsSeq(all[i].names) {
				byName.definitions[name] = &all[i]
			}
		}
	})
	return byName.definitions
}

func lookup(name string) *definition { return definitions()[name] }

func has(name string, t trait) bool {
	d := lookup(name)
	return d != nil && d.traits&t != 0
}

// Names returns the names of the functions that users can call, aliases included, in order.
func Names() []string {
	var names []string
	for name, d := range definitions() {
		if d.traits&(infix|unlisted) == 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// IsStrict reports whether a function or cast is NULL whenever an argument is.
func IsStrict(name string) bool { return !has(name, seesNulls) }

// IsVolatile reports whether a function gives different results for the same arguments.
func IsVolatile(name string) bool { return has(name, volatile) }

// Infix returns how an operator is written between its operands, if it is.
func Infix(name string) (string, bool) { return strings.ToUpper(name), has(name, infix) }

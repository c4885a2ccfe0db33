package aggregate

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/function"
)

// definition describes an aggregate or window function.
type definition struct {
	names   string // Separated by spaces; the first is the one that plans use.
	params  string // The kinds that coerce knows; [optional ones] come last, and ... repeats the last.
	result  func(args []types.Type) types.Type
	traits  trait
	summary string
}

type trait uint8

const (
	window       trait = 1 << iota // Not an aggregate: it needs OVER.
	idempotent                     // A repeated row changes nothing.
	ordered                        // ORDER BY among the arguments shapes the result.
	alwaysUnique                   // DISTINCT is implied.
	picks                          // The result is that of the one row whose last argument is least, or greatest.
	holistic                       // States are too large to merge for each row of a window.
)

// table lists every aggregate and window function.
func table() []definition {
	bigint, double, boolean := returns(types.BigInt), returns(types.Double), returns(types.Boolean)
	return []definition{
		{"count", "[value...]", bigint, 0, "the number of rows, or of those in which no argument is NULL"},
		{"multi_distinct_count", "value...", bigint, alwaysUnique, "COUNT(DISTINCT ...)"},
		{"count_if", "boolean", bigint, 0, "the number of rows for which the condition is true"},
		{"approx_count_distinct ndv", "scalar", bigint, idempotent | holistic, "the number of distinct values, to within about 1%"},
		{"sum", "number", sumType, 0, "the sum"},
		{"multi_distinct_sum", "number", sumType, alwaysUnique, "SUM(DISTINCT ...)"},
		{"avg", "number", averageType, 0, "the mean"},
		{"min", "value", likeFirst, idempotent | picks, "the least value"},
		{"max", "value", likeFirst, idempotent | picks, "the greatest value"},
		{"min_by", "value, scalar", likeFirst, idempotent | picks, "the first argument in a row where the second is least"},
		{"max_by", "value, scalar", likeFirst, idempotent | picks, "the first argument in a row where the second is greatest"},
		{"any_value any", "value", likeFirst, idempotent | picks, "any value that is not NULL"},
		{"bool_and booland_agg", "boolean", boolean, idempotent | picks, "whether all values are true"},
		{"bool_or boolor_agg", "boolean", boolean, idempotent | picks, "whether any value is true"},
		{"group_bit_and", "integer", likeFirst, idempotent, "the bitwise AND"},
		{"group_bit_or", "integer", likeFirst, idempotent, "the bitwise OR"},
		{"group_bit_xor", "integer", likeFirst, 0, "the bitwise XOR"},
		{"variance var_pop variance_pop", "double", double, 0, "the population variance"},
		{"var_samp variance_samp", "double", double, 0, "the sample variance"},
		{"stddev stddev_pop std", "double", double, 0, "the population standard deviation"},
		{"stddev_samp", "double", double, 0, "the sample standard deviation"},
		{"covar covar_pop", "double, double", double, 0, "the population covariance"},
		{"covar_samp", "double, double", double, 0, "the sample covariance"},
		{"corr", "double, double", double, 0, "Pearson's correlation coefficient"},
		{"median", "double", double, holistic, "the percentile 0.5"},
		{"percentile percentile_cont", "double, fraction", double, holistic, "the exact percentile, interpolated between neighbours"},
		{"percentile_approx", "double, fraction[, size]", double, holistic, "an estimate in bounded memory, exact up to 8,192 values; the size is ignored"},
		{"group_concat", "string[, separator]", returns(types.Varchar), ordered | holistic, "the strings joined, by default with a comma"},
		{"array_agg", "value", arrayType, ordered | holistic, "an array of the values, NULLs included"},
		{"collect_list group_array", "value[, size]", arrayType, ordered | holistic, "an array of the values that are not NULL"},
		{"collect_set group_uniq_array", "value[, size]", arrayType, ordered | alwaysUnique | holistic, "an array of the distinct values that are not NULL"},
		{"map_agg", "scalar, value", mapType, idempotent | holistic, "a map with one of the values of each key that is not NULL"},

		{"row_number", "", bigint, window, "the row's number in its partition, from 1"},
		{"rank", "", bigint, window, "the number of the first row that ties with this one"},
		{"dense_rank", "", bigint, window, "the rank without gaps"},
		{"percent_rank", "", double, window, "(rank - 1) / (rows - 1), or 0 for a lone row"},
		{"cume_dist", "", double, window, "the share of rows that come before this one or tie with it"},
		{"ntile", "size", bigint, window, "the row's bucket, of that many even ones, from 1"},
		{"lag", "value[, offset, default]", likeFirst, window, "the value some rows before, by default one"},
		{"lead", "value[, offset, default]", likeFirst, window, "the value some rows after, by default one"},
		{"first_value", "value[, flag]", likeFirst, window, "the frame's first value; TRUE means IGNORE NULLS"},
		{"last_value", "value[, flag]", likeFirst, window, "the frame's last value; TRUE means IGNORE NULLS"},
		{"nth_value", "value, size", likeFirst, window, "the frame's value at a position, from 1"},
	}
}

// byName is built on first use, which keeps it out of the start of every process.
var byName struct {
	sync.Once
	definitions map[string]*definition
}

func lookup(name string) *definition {
	byName.Do(func() {
		all := table()
		byName.definitions = make(map[string]*definition, 2*len(all))
		for i := range all {
			for name := range strings.FieldsSeq(all[i].names) {
				byName.definitions[name] = &all[i]
			}
		}
	})
	return byName.definitions[name]
}

func has(name string, t trait) bool {
	d := lookup(name)
	return d != nil && d.traits&t != 0
}

// List describes all aggregate and window functions, with an entry for each name.
func List() (all []function.Info) {
	for _, d := range table() {
		info := function.Info{Kind: "aggregate", Group: "Aggregates", Summary: d.summary}
		if d.traits&window != 0 {
			info.Kind, info.Group = "window", "Window functions"
		}
		for name := range strings.FieldsSeq(d.names) {
			info.Name, info.Signature = name, name+"("+d.params+")"
			all = append(all, info)
			info.AliasOf = cmp.Or(info.AliasOf, name)
		}
	}
	return all
}

// Names returns the names of the aggregate and window functions, aliases included, in order.
func Names() (names []string) {
	for _, d := range table() {
		names = slices.AppendSeq(names, strings.FieldsSeq(d.names))
	}
	slices.Sort(names)
	return names
}

// IsAggregate reports whether a name in lower case is an aggregate function's. Each may be used with OVER too.
func IsAggregate(name string) bool { return lookup(name) != nil && !IsWindow(name) }

// IsWindow reports whether a name in lower case is that of a function that needs OVER.
func IsWindow(name string) bool { return has(name, window) }

// CountsDuplicates reports whether DISTINCT changes a function's result.
func CountsDuplicates(name string) bool { return !has(name, idempotent) }

// IsOrdered reports whether ORDER BY among a function's arguments changes its result.
func IsOrdered(name string) bool { return has(name, ordered) }

// IsConstant reports whether an argument of a function is always a literal, which states take once and not as a column.
func IsConstant(name string, position int) bool {
	params := splitParams(lookup(name).params)
	return slices.Contains([]string{"size", "offset", "flag", "fraction", "separator"}, params[min(position, len(params)-1)])
}

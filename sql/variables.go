package sql

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// variables are the values of all session variables.
type variables struct {
	plan.Settings
	zone        *time.Location
	memoryLimit int64
	strictCast  bool

	mergeLevelZero bool
	cached         bool
	timeoutSeconds int

	client *map[string]string // Those of MySQL's variables that have been set. The map never changes.
	named  *named
}

const (
	maxThreads   = 256
	maxBatchSize = 65536
	maxBloomSize = 1 << 30
)

func defaultVariables() variables {
	return variables{
		Settings: plan.DefaultSettings(min(runtime.GOMAXPROCS(0), maxThreads)),
		zone:     time.Local, memoryLimit: memory.DefaultLimit(), cached: true,
	}
}

// variable is a name for a part of [variables].
type variable struct {
	name string
	in   func(*variables) setting
}

// variableTable is sorted by name. docs/variables.md says what each variable does.
var variableTable = sync.OnceValue(func() []variable {
	const most = math.MaxInt64
	return []variable{
		{"batch_size", func(v *variables) setting { return count(&v.BatchSize, 1, maxBatchSize) }},
		{"broadcast_row_count_limit", func(v *variables) setting { return count(&v.BroadcastRowLimit, 0, most) }},
		{"deletion_vectors_merge_on_read", func(v *variables) setting { return enables(&v.mergeLevelZero) }},
		{"disable_colocate_plan", func(v *variables) setting { return disables(&v.Colocate) }},
		{"disable_join_reorder", func(v *variables) setting { return disables(&v.JoinReorder) }},
		{"enable_bucket_shuffle_join", func(v *variables) setting { return enables(&v.BucketShuffle) }},
		{"enable_cache", func(v *variables) setting { return enables(&v.cached) }},
		{"enable_common_subplan", func(v *variables) setting { return enables(&v.CommonSubplans) }},
		{"enable_eager_aggregation", func(v *variables) setting { return enables(&v.EagerAggregation) }},
		{"enable_file_index", func(v *variables) setting { return enables(&v.FileIndexes) }},
		{"enable_filter_pushdown", func(v *variables) setting { return enables(&v.FilterPushdown) }},
		{"enable_group_key_reduction", func(v *variables) setting { return enables(&v.GroupKeyReduction) }},
		{"enable_infer_predicate", func(v *variables) setting { return enables(&v.PredicateInference) }},
		{"enable_join_simplification", func(v *variables) setting { return enables(&v.JoinSimplification) }},
		{"enable_limit_pushdown", func(v *variables) setting { return enables(&v.LimitPushdown) }},
		{"enable_merge_lookup", func(v *variables) setting { return enables(&v.MergeLookup) }},
		{"enable_metadata_aggregate", func(v *variables) setting { return enables(&v.MetadataAggregates) }},
		{"enable_ordered_aggregation", func(v *variables) setting { return enables(&v.OrderedAggregation) }},
		{"enable_partition_topn", func(v *variables) setting { return enables(&v.PartitionTopK) }},
		{"enable_prune_nested_column", func(v *variables) setting { return enables(&v.NestedPruning) }},
		{"enable_pruning", func(v *variables) setting { return enables(&v.Pruning) }},
		{"enable_strict_cast", func(v *variables) setting { return enables(&v.strictCast) }},
		{"exec_mem_limit", func(v *variables) setting { return size(&v.memoryLimit, 1, most) }},
		{"force_eager_aggregation", func(v *variables) setting { return enables(&v.AlwaysEager) }},
		{"parallel_pipeline_task_num", func(v *variables) setting { return threads(&v.Threads) }},
		{"query_timeout", func(v *variables) setting { return count(&v.timeoutSeconds, 0, math.MaxInt32) }},
		{"runtime_bloom_filter_max_size", func(v *variables) setting { return size(&v.MaxBloomBytes, 1, maxBloomSize) }},
		{"runtime_bloom_filter_min_size", func(v *variables) setting { return size(&v.MinBloomBytes, 1, maxBloomSize) }},
		{"runtime_bloom_filter_size", func(v *variables) setting { return size(&v.BloomBytes, 0, maxBloomSize) }},
		{"runtime_filter_max_in_num", func(v *variables) setting { return count(&v.MaxInValues, 0, math.MaxInt32) }},
		{"runtime_filter_mode", func(v *variables) setting { return filterMode(&v.RuntimeFilters) }},
		{"runtime_filter_type", func(v *variables) setting { return filterKinds(&v.RuntimeFilterKinds) }},
		{"runtime_filter_wait_time_ms", func(v *variables) setting { return milliseconds(&v.RuntimeFilterWait) }},
		{"runtime_filters_max_num", func(v *variables) setting { return count(&v.MaxBloomFilters, 0, math.MaxInt32) }},
		{"time_zone", func(v *variables) setting { return timeZone(&v.zone) }},
		{"topn_lazy_materialization_threshold", func(v *variables) setting { return count(&v.TopKFetchLimit, -1, most) }},
		{"topn_opt_limit_threshold", func(v *variables) setting { return count(&v.TopKFilterLimit, 0, most) }},
	}
})

func variableNames() []string {
	var names []string
	for _, v := range variableTable() {
		names = append(names, v.name)
	}
	return names
}

func findVariable(name string) (variable, error) {
	names := variableNames()
	// Paimon spells its options with dots and hyphens.
	if i := slices.Index(names, strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(name))); i >= 0 {
		return variableTable()[i], nil
	}
	if v, found := findClientVariable(strings.ToLower(name)); found {
		return v, nil
	}
	hint := suggest.Hint(name, names)
	return variable{}, fmt.Errorf("unknown variable %.80q%s", name, choose(hint != "", hint, "; SHOW VARIABLES lists them"))
}

func (v variable) assign(values *variables, text string) error {
	if s := v.in(values); !s.set(strings.TrimSpace(text)) {
		return fmt.Errorf("%s takes %s, not %.80q%s", v.name, s.takes, text, suggest.Hint(text, s.words))
	}
	return nil
}

func (v variable) text(values variables) string { return literalText(v.in(&values).value, values.zone) }

func (v variable) defaultText() string { return v.text(defaultVariables()) }

// literal returns the value of @@name.
func (values variables) literal(name string) (*expr.Expr, error) {
	v, err := findVariable(name)
	if err != nil {
		return nil, err
	}
	return v.in(&values).value, nil
}

func literalText(literal *expr.Expr, zone *time.Location) string {
	if literal.Value.IsNull() {
		return "NULL"
	}
	return string(types.AppendText(nil, literal.Value, literal.Type, zone))
}

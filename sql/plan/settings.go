package plan

import "time"

// Settings are the session variables that shape a plan and its execution. None changes an answer.
type Settings struct {
	Threads   int // parallel_pipeline_task_num
	BatchSize int // batch_size

	FilterPushdown     bool // enable_filter_pushdown: filters run below joins and inside scans.
	PredicateInference bool // enable_infer_predicate: equalities carry filters across joins.
	Pruning            bool // enable_pruning: manifests, partitions, buckets, files and pages are skipped.
	FileIndexes        bool // enable_file_index: Paimon's file indexes and Parquet's bloom filters are used.
	MergeLookup        bool // enable_merge_lookup: a few surviving rows are looked up instead of merging all keys.
	MetadataAggregates bool // enable_metadata_aggregate: COUNT, MIN and MAX use the manifests.
	LimitPushdown      bool // enable_limit_pushdown
	JoinReorder        bool // disable_join_reorder, negated.
	Colocate           bool // disable_colocate_plan, negated.
	BucketShuffle      bool // enable_bucket_shuffle_join

	JoinSimplification bool // enable_join_simplification: joins take the cheapest kind that gives the same rows.
	EagerAggregation   bool // enable_eager_aggregation: rows are grouped below joins and grouping sets.
	AlwaysEager        bool // force_eager_aggregation: that is done wherever it is legal.
	GroupKeyReduction  bool // enable_group_key_reduction: grouping keys that others determine are not compared.
	OrderedAggregation bool // enable_ordered_aggregation: grouping uses a table's key order and buckets.
	PartitionTopK      bool // enable_partition_topn: a filter on a rank limits each partition of a window.
	CommonSubplans     bool // enable_common_subplan: subqueries that repeat each other are computed once.
	NestedPruning      bool // enable_prune_nested_column: only the members of a nested column that are named are read.

	BroadcastRowLimit int64 // broadcast_row_count_limit
	TopKFilterLimit   int64 // topn_opt_limit_threshold: the largest TopK whose threshold filters a scan.
	TopKFetchLimit    int64 // topn_lazy_materialization_threshold: the largest TopK that fetches columns late.

	RuntimeFilters     bool          // runtime_filter_mode is not OFF.
	RuntimeFilterKinds FilterKind    // runtime_filter_type
	RuntimeFilterWait  time.Duration // runtime_filter_wait_time_ms
	MaxInValues        int64         // runtime_filter_max_in_num
	MaxBloomFilters    int64         // runtime_filters_max_num
	BloomBytes         int64         // runtime_bloom_filter_size: zero sizes each filter by its keys.
	MinBloomBytes      int64         // runtime_bloom_filter_min_size
	MaxBloomBytes      int64         // runtime_bloom_filter_max_size
}

// DefaultSettings returns the settings of a new session.
func DefaultSettings(threads int) Settings {
	return Settings{
		Threads: threads, BatchSize: 4096,
		FilterPushdown: true, PredicateInference: true, Pruning: true, FileIndexes: true, MergeLookup: true,
		MetadataAggregates: true, LimitPushdown: true, JoinReorder: true, Colocate: true, BucketShuffle: true,
		JoinSimplification: true, EagerAggregation: true, GroupKeyReduction: true, OrderedAggregation: true,
		PartitionTopK: true, CommonSubplans: true, NestedPruning: true,
		BroadcastRowLimit: 30_000_000, TopKFilterLimit: 1024, TopKFetchLimit: 1024,
		RuntimeFilters: true, RuntimeFilterKinds: MinMaxFilter | InOrBloomFilter, RuntimeFilterWait: time.Second,
		MaxInValues: 40960, MaxBloomFilters: 10, MinBloomBytes: 4 << 10, MaxBloomBytes: 64 << 20,
	}
}

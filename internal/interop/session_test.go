package interop

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/sql"
)

const (
	testdata  = "../../testdata"
	warehouse = testdata + "/warehouse"
)

// variant is a set of session variables, none of which may change an answer.
type variant struct{ name, variables string }

const (
	noColocate = "disable_colocate_plan=true "
	noBuckets  = noColocate + "enable_bucket_shuffle_join=false "
	noScanHelp = "enable_pruning=false enable_file_index=false enable_merge_lookup=false enable_metadata_aggregate=false "
	noRewrites = "enable_filter_pushdown=false enable_infer_predicate=false enable_limit_pushdown=false " +
		"disable_join_reorder=true runtime_filter_mode=OFF topn_opt_limit_threshold=0 topn_lazy_materialization_threshold=-1 "
	noReshaping = "enable_join_simplification=false enable_eager_aggregation=false enable_group_key_reduction=false " +
		"enable_ordered_aggregation=false enable_partition_topn=false enable_common_subplan=false enable_prune_nested_column=false "
)

var (
	defaults = variant{"defaults", ""}

	scanVariants = []variant{
		defaults,
		{"unoptimised", noScanHelp + noRewrites + noReshaping + noBuckets + "parallel_pipeline_task_num=1"},
		{"single rows", "batch_size=1 parallel_pipeline_task_num=2"},
		{"small batches", "batch_size=7 parallel_pipeline_task_num=5 force_eager_aggregation=true"},
		{"no pruning", "enable_pruning=false batch_size=64"},
		{"no indexes or lookups", "enable_file_index=false enable_merge_lookup=false parallel_pipeline_task_num=3"},
	}

	joinVariants = []variant{
		{"BUCKET_SHUFFLE", noColocate + "runtime_filter_type=IN parallel_pipeline_task_num=3"},
		{"BROADCAST", noBuckets + "runtime_filter_type=BLOOM_FILTER batch_size=3"},
		{"PARTITIONED", noBuckets + "broadcast_row_count_limit=0 runtime_filter_type=MIN_MAX parallel_pipeline_task_num=4"},
		{"late filters", noReshaping + "runtime_filter_wait_time_ms=0 runtime_filter_max_in_num=2 disable_join_reorder=true"},
	}
)

func open(t *testing.T, location string, options map[string]string) *sql.Warehouse {
	t.Helper()
	w, err := sql.Open(t.Context(), location, options)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func (v variant) session(t *testing.T, w *sql.Warehouse) *sql.Session {
	t.Helper()
	session, err := w.NewSession(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	for assignment := range strings.FieldsSeq("time_zone=UTC " + v.variables) {
		name, value, _ := strings.Cut(assignment, "=")
		if err := session.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	return session
}

// row holds values as JSON spells them: nil, bool, json.Number or string, or []any or map[string]any of those.
type row []any

type table struct {
	Columns []sql.Column
	Rows    []row
}

// query runs a script, and returns the result of its last statement.
func query(ctx context.Context, session *sql.Session, script string) (got table, err error) {
	for statement, err := range sql.Statements(script) {
		if err != nil {
			return got, err
		}
		result, err := session.Run(ctx, statement)
		if err != nil {
			return got, err
		}
		if got, err = read(ctx, result); err != nil {
			return got, err
		}
	}
	return got, nil
}

func read(ctx context.Context, result *sql.Result) (table, error) {
	var text bytes.Buffer
	if err := result.Write(ctx, &text, sql.WriteOptions{Format: sql.JSON}); err != nil {
		return table{}, err
	}
	rows, err := decodeObjects(text.Bytes())
	return table{result.Columns(), rows}, err
}

// decodeObjects reads the JSON format. Columns keep their order and may share a name, so each row is read as an
// array of names and values.
func decodeObjects(text []byte) ([]row, error) {
	text = bytes.Clone(text)
	for i, depth, quoted := 0, 0, false; i < len(text); i++ {
		switch mark := strings.IndexByte("{:}", text[i]); {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			quoted = !quoted
		case mark >= 0 && !quoted:
			if depth += 1 - mark; depth+mark/2 == 1 {
				text[i] = "[,]"[mark]
			}
		}
	}
	rows, err := decodeAll[row](text)
	for r, pairs := range rows {
		for i := range len(pairs) / 2 {
			pairs[i] = pairs[2*i+1]
		}
		rows[r] = pairs[:len(pairs)/2]
	}
	return rows, err
}

func decodeAll[T any](text []byte) ([]T, error) {
	var values []T
	decoder := json.NewDecoder(bytes.NewReader(text))
	for decoder.UseNumber(); decoder.More(); {
		var value T
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

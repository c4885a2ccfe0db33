package ddl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/syntax"
)

func (r renderer) doris(table string) string {
	r.take(doris.ByteLengthsOption)
	clauses := slices.Concat(
		[]string{r.head(table) + " ENGINE=OLAP"},
		r.model(), r.comment(), r.partitionKeys(), r.partitions(), r.distribution())
	if list := tabledef.IndexOption(bloomKind); r.options[list] != "" {
		r.options[bloomColumnsProperty] = r.take(list)
	}
	if len(r.options.List("sequence.field")) == 1 {
		r.options[sequenceProperty] = r.take("sequence.field")
	}
	if len(r.options) > 0 {
		clauses = append(clauses, "PROPERTIES "+r.block(r.pairs(r.options)))
	}
	return r.join(clauses)
}

func (r renderer) aggregate(column string) string {
	for _, aggregate := range aggregates {
		if key := tabledef.FunctionOption(column); r.forDoris && r.options[key] == aggregate.paimon {
			r.take(key)
			return " " + aggregate.doris
		}
	}
	return ""
}

func (r renderer) model() []string {
	switch key := r.schema.PrimaryKeys; {
	case len(key) > 0 && r.options["merge-engine"] == "aggregation":
		r.take("merge-engine")
		return []string{"AGGREGATE KEY" + nameList(key)}
	case len(key) > 0:
		if vectors := r.options[vectorsOption]; vectors == "true" || vectors == "" {
			r.options[mergeOnWriteProperty] = cmp.Or(r.take(vectorsOption), "false")
		}
		return []string{"UNIQUE KEY" + nameList(key)}
	case r.options[doris.SortKeyOption] != "":
		return []string{"DUPLICATE KEY" + nameList(strings.Split(r.take(doris.SortKeyOption), ","))}
	}
	return nil
}

func (r renderer) distribution() []string {
	buckets := r.options.Int("bucket", -1)
	switch {
	case buckets > 0 && r.options["bucket-key"] != "":
		return []string{"DISTRIBUTED BY HASH" + nameList(strings.Split(r.take("bucket-key"), ",")) + " BUCKETS " + r.take("bucket")}
	case len(r.schema.PrimaryKeys) == 0:
		return []string{"DISTRIBUTED BY RANDOM BUCKETS AUTO"}
	}
	return nil
}

func (r renderer) partitions() []string {
	p, err := doris.PartitioningOf(r.schema)
	if p == nil || err != nil {
		return nil
	}
	r.take(doris.PartitionsOption)
	var items []string
	for i, part := range p.Partitions {
		values := r.values(p, part)
		if !p.List && (len(part.From) == 0 || i > 0 && slices.Equal(part.From, p.Partitions[i-1].To)) {
			values = "LESS THAN " + r.tuple(p, part.To, "(MAXVALUE)")
		} else if p.List {
			values = "IN " + values
		}
		item := "PARTITION " + syntax.QuoteName(part.Name) + " VALUES " + values
		if len(part.Properties) > 0 {
			item += " (" + strings.Join(r.pairs(part.Properties), ", ") + ")"
		}
		items = append(items, item)
	}
	kind := map[bool]string{false: "RANGE", true: "LIST"}[p.List]
	return []string{"PARTITION BY " + kind + nameList(r.names(p.Fields)) + " " + r.block(items)}
}

func (r renderer) names(positions []int) (names []string) {
	for _, position := range positions {
		names = append(names, r.schema.Fields[position].Name)
	}
	return names
}

// values spells a partition's range or list.
func (r renderer) values(p *doris.Partitioning, part doris.Partition) string {
	if !p.List {
		return "[" + r.tuple(p, part.From, "(MINVALUE)") + ", " + r.tuple(p, part.To, "(MAXVALUE)") + ")"
	}
	tuples := make([]string, len(part.Values))
	for i, tuple := range part.Values {
		if tuples[i] = r.tuple(p, tuple, ""); len(tuple) == 1 {
			tuples[i] = tuples[i][1 : len(tuples[i])-1]
		}
	}
	return "(" + strings.Join(tuples, ", ") + ")"
}

func (r renderer) tuple(p *doris.Partitioning, tuple doris.Tuple, ifEmpty string) string {
	if len(tuple) == 0 {
		return ifEmpty
	}
	texts := make([]string, len(tuple))
	for i, value := range tuple {
		if texts[i] = "NULL"; !value.IsNull() {
			texts[i] = r.quote(string(types.AppendText(nil, value, r.schema.Fields[p.Fields[i]].Type, r.zone)))
		}
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

// PartitionRows returns what SHOW PARTITIONS says of RANGE or LIST partitions. As in Doris, a table without any is its
// own only partition. It returns no columns for a table of Paimon's kind.
func PartitionRows(table string, schema *snapshot.Schema, zone *time.Location) (columns []string, rows [][]string, err error) {
	p, err := doris.PartitioningOf(schema)
	if err != nil || p == nil && (!isDoris(schema) || len(schema.PartitionKeys) > 0) {
		return nil, nil, err
	}
	r := renderer{schema: schema, zone: zone, forDoris: true}
	distribution, buckets := cmp.Or(strings.Join(r.names(schema.BucketKey()), ", "), "RANDOM"), cmp.Or(schema.Options["bucket"], "AUTO")
	add := func(name, key, values string, replicas int) {
		rows = append(rows, []string{name, key, values, distribution, buckets, strconv.Itoa(cmp.Or(replicas, doris.TableReplicas(schema)))})
	}
	if p == nil {
		add(table, "", "", 0)
		p = new(doris.Partitioning)
	}
	for _, part := range p.Partitions {
		replicas, _ := doris.Replicas(part.Properties)
		add(part.Name, strings.Join(r.names(p.Fields), ", "), r.values(p, part), replicas)
	}
	return []string{"PartitionName", "PartitionKey", "Range", "DistributionKey", "Buckets", "ReplicationNum"}, rows, nil
}

package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/syntax"
)

// maxPartitions bounds the RANGE or LIST partitions of a table, which every statement on it reads.
const maxPartitions = 10_000

func (e editor) definePartitions(c *syntax.CreateTable) error {
	clause := c.Partitioning
	if clause == nil {
		return nil
	}
	names, err := e.resolve(clause.Columns)
	if err != nil {
		return err
	}
	p := &doris.Partitioning{List: clause.List}
	for i, name := range names {
		p.Fields = append(p.Fields, e.Position(name))
		if t := e.Fields[p.Fields[i]].Type; !t.IsScalar() || t.IsFloat() || t.IsBinary() {
			return clause.Columns[i].Errorf("the %s column %q cannot be a partition column", t, name)
		}
	}
	return at(clause.Position, e.addPartitions(p, clause.Partitions))
}

// addPartitions checks them against each other as seldom as it can, since that sorts all.
func (e editor) addPartitions(p *doris.Partitioning, definitions []syntax.Partition) error {
	var pending []doris.Partition
	for i, definition := range definitions {
		if definition.IfNotExists && p.Find(definition.Name.Text) >= 0 {
			continue
		}
		parts, err := e.partitionsOf(p, definition)
		if err != nil {
			return err
		}
		if isLessThan(definition) && len(pending) > 0 && isLessThan(definitions[i-1]) && len(pending[len(pending)-1].To) > 0 {
			parts[0].From = pending[len(pending)-1].To
		} else if isLessThan(definition) {
			if err := p.Add(pending...); err != nil {
				return err
			}
			parts[0].From, pending = p.LowerBound(parts[0].To), nil
		}
		if pending = append(pending, parts...); len(p.Partitions)+len(pending) > maxPartitions {
			return tooManyPartitions(definition)
		}
	}
	if err := p.Add(pending...); err != nil {
		return err
	}
	e.Options[doris.PartitionsOption] = p.Option(e.Schema)
	return nil
}

func tooManyPartitions(definition syntax.Partition) error {
	return definition.Name.Errorf("the table would have more than the limit of %d partitions", maxPartitions)
}

func isLessThan(definition syntax.Partition) bool {
	return definition.From == nil && definition.Values == nil
}

func (e editor) partitionsOf(p *doris.Partitioning, definition syntax.Partition) (_ []doris.Partition, err error) {
	tuple := func(literals []syntax.Literal) (values doris.Tuple) {
		if len(literals) > len(p.Fields) && err == nil {
			err = literals[0].Errorf("there are %d values for %d partition columns", len(literals), len(p.Fields))
		}
		for i := 0; i < len(literals) && err == nil; i++ {
			values = append(values, doris.Tuple{{}}...)
			values[i], err = e.valueOf(literals[i], e.Fields[p.Fields[i]], e.zone)
		}
		return values
	}
	part := doris.Partition{Name: definition.Name.Text, From: tuple(definition.From), To: tuple(definition.To)}
	for _, literals := range definition.Values {
		part.Values = append(part.Values, tuple(literals))
	}
	switch {
	case err != nil:
		return nil, err
	case definition.Step > 0:
		return e.series(p, definition, part)
	case len(definition.Options) > 0:
		if part.Properties, err = collect(definition.Options); err == nil {
			_, err = doris.Replicas(part.Properties)
		}
	}
	if err == nil && definition.Distribution != nil {
		err = e.checkDistribution(definition.Distribution)
	}
	return []doris.Partition{part}, at(definition.Name.Position, err)
}

// checkDistribution holds a new partition to the table's buckets.
func (e editor) checkDistribution(d *syntax.Distribution) error {
	key, err := e.resolve(d.Columns)
	own, buckets := e.Options.List("bucket-key"), e.Options.Int("bucket", -1)
	switch group := e.Options[doris.GroupOption]; {
	case err != nil:
		return err
	case !slices.Equal(key, own):
		return d.Errorf("a partition cannot have other bucket columns than the table's (%s)", strings.Join(own, ", "))
	case d.Buckets == 0, d.Buckets == buckets, buckets < 1:
	case group != "":
		return d.Errorf("the bucket count must be %d in the colocation group %q, not %d", buckets, group, d.Buckets)
	default:
		e.Noticef("the partition has the table's %d buckets, not %d: all partitions share them", buckets, d.Buckets)
	}
	return nil
}

// Partitioning returns a table's RANGE or LIST partitions, and an error if it has none.
func Partitioning(schema *snapshot.Schema) (*doris.Partitioning, error) {
	p, err := doris.PartitioningOf(schema)
	switch {
	case p != nil || err != nil:
		return p, err
	case len(schema.PartitionKeys) > 0:
		return nil, fmt.Errorf("the table's partitions have no names; write PARTITION (%s = value)", schema.PartitionKeys[0])
	}
	return nil, fmt.Errorf("the table is not partitioned")
}

// FindPartition returns the position of the partition with a name.
func FindPartition(p *doris.Partitioning, name syntax.Name) (int, error) {
	if position := p.Find(name.Text); position >= 0 {
		return position, nil
	}
	names := make([]string, len(p.Partitions))
	for i, part := range p.Partitions {
		names[i] = part.Name
	}
	return -1, name.Errorf("the partition %.200q does not exist%s", name.Text, suggest.Hint(name.Text, names))
}

func (e editor) renamePartition(rename *syntax.RenamePartition) error {
	p, err := Partitioning(e.Schema)
	if err != nil {
		return err
	}
	position, err := FindPartition(p, rename.Name)
	if err != nil {
		return err
	} else if p.Find(rename.To) >= 0 {
		return fmt.Errorf("there is already a partition %q", rename.To)
	}
	p.Partitions[position].Name = rename.To
	e.Options[doris.PartitionsOption] = p.Option(e.Schema)
	return nil
}

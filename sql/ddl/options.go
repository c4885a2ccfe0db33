package ddl

import (
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Properties of Doris that become options of Paimon.
const (
	bloomColumnsProperty = "bloom_filter_columns"
	bloomRateProperty    = "bloom_filter_fpp"
	mergeOnWriteProperty = "enable_unique_key_merge_on_write"
	sequenceProperty     = "function_column.sequence_col"

	bloomKind     = "bloom-filter"
	vectorsOption = "deletion-vectors.enabled"
)

// collect returns options by name, and refuses one that has two values.
func collect(options []syntax.Option) (snapshot.Options, error) {
	given := snapshot.Options{}
	for _, option := range options {
		if value, repeated := given[option.Key]; repeated && value != option.Value {
			return nil, option.Errorf("the option %.200q is given twice", option.Key)
		}
		given[option.Key] = option.Value
	}
	return given, nil
}

func (e editor) setOptions(options []syntax.Option) error {
	given, err := collect(options)
	if err != nil {
		return err
	}
	// The rate applies to the columns that the other options leave.
	isRate := func(option syntax.Option) bool { return option.Key == bloomRateProperty }
	if at := slices.IndexFunc(options, isRate); at >= 0 {
		options = append(slices.DeleteFunc(slices.Clone(options), isRate), options[at])
	}
	for _, option := range options {
		if err := e.setOption(option, given); err != nil {
			return at(option.Position, err)
		}
	}
	return nil
}

// setOption sets an option of Paimon's, or what a property of Doris's stands for. given has all of the statement's.
func (e editor) setOption(option syntax.Option, given snapshot.Options) error {
	key, value := option.Key, option.Value
	switch key {
	case "connector", "provider":
		if !strings.EqualFold(value, "paimon") {
			return option.Errorf("the %s %.60q is not supported; every table is a Paimon table", key, value)
		}
		return nil
	case bloomColumnsProperty:
		return e.setBloomColumns(option, given.List(key))
	case bloomRateProperty:
		return e.setBloomRate(option)
	case mergeOnWriteProperty:
		if !given.Bool(key, false) && given.Bool(key, true) {
			return option.Errorf("the option '%s' must be true or false, not %.60q", key, value)
		} else if given.Bool(key, false) {
			return e.SetOption(vectorsOption, "true")
		}
		return e.ResetOption(vectorsOption)
	case sequenceProperty:
		column, err := e.resolve([]syntax.Name{{Position: option.Position, Text: value}})
		if err != nil {
			return err
		}
		return e.SetOption("sequence.field", column[0])
	case "function_column.sequence_type":
		return option.Errorf("a hidden sequence column is not supported; name a column in %q", sequenceProperty)
	case doris.GroupOption:
		if value == "" {
			return e.ResetOption(key)
		}
	case "default." + doris.ReplicasOption, "default." + doris.AllocationOption, doris.ReplicasOption, doris.AllocationOption:
		key = strings.TrimPrefix(key, "default.")
		for _, replaced := range []string{doris.ReplicasOption, doris.AllocationOption} {
			if given[replaced] == "" {
				delete(e.Options, replaced)
			}
		}
	}
	if key == "dynamic_partition.time_unit" && given.Bool("dynamic_partition.enable", true) {
		e.Noticef("dynamic_partition has no effect: add and drop partitions with ALTER TABLE, or use PARTITIONED BY (column)")
	}
	return e.SetOption(key, value)
}

func (e editor) resetOption(option syntax.Option) error {
	switch option.Key {
	case bloomColumnsProperty:
		return e.setBloomColumns(option, nil)
	case sequenceProperty:
		return e.ResetOption("sequence.field")
	}
	return e.ResetOption(option.Key)
}

func (e editor) setBloomColumns(option syntax.Option, names []string) error {
	list := tabledef.IndexOption(bloomKind)
	before := e.Options.List(list)
	delete(e.Options, list)
	for _, name := range names {
		if err := e.addIndex(syntax.Name{Position: option.Position, Text: name}, bloomKind); err != nil {
			return err
		}
	}
	after := e.Options.List(list)
	for _, name := range before {
		if !slices.Contains(after, name) {
			delete(e.Options, bloomOption(name, "fpp"))
			delete(e.Options, bloomOption(name, "items"))
		}
	}
	return nil
}

func bloomOption(column, setting string) string {
	return "file-index." + bloomKind + "." + column + "." + setting
}

func (e editor) setBloomRate(option syntax.Option) error {
	for _, column := range e.Options.List(tabledef.IndexOption(bloomKind)) {
		e.Options[bloomOption(column, "fpp")] = option.Value
	}
	return nil
}

func (e editor) defineIndexes(c *syntax.CreateTable) error {
	for _, index := range c.Indexes {
		if err := e.addIndex(index.Column, index.Kind); err != nil {
			return err
		}
	}
	return nil
}

// addIndex leaves out an index that Doris has and Paimon lacks, as that costs only speed.
func (e editor) addIndex(name syntax.Name, kind string) error {
	position, err := tabledef.Find(e.Fields, name.Text)
	if err != nil {
		return at(name.Position, err)
	}
	field := e.Fields[position]
	if !tabledef.Indexable(kind, field.Type) {
		e.Noticef("column %q gets no index: Paimon has no %s index for %s", field.Name, kind, field.Type)
		return nil
	}
	return e.Enlist(tabledef.IndexOption(kind), field.Name)
}

// at gives an error a position, unless it has one.
func at(position syntax.Position, err error) error {
	return Blame(err, syntax.Table{Position: position}, nil, nil)
}

package syntax

import "github.com/tarnlake/tarn/internal/types"

func (*CreateDatabase) statement()  {}
func (*DropDatabase) statement()    {}
func (*CreateTable) statement()     {}
func (*DropTable) statement()       {}
func (*AlterTable) statement()      {}
func (*RenameTable) statement()     {}
func (*DropPartitions) statement()  {}
func (*ShowCreateTable) statement() {}
func (*ShowPartitions) statement()  {}
func (*ShowGroups) statement()      {}

// CreateDatabase is CREATE DATABASE.
type CreateDatabase struct {
	Name        Name
	IfNotExists bool
	Described   bool // It has a comment or properties.
}

// DropDatabase is DROP DATABASE.
type DropDatabase struct {
	Name              Name
	IfExists, Cascade bool
}

// CreateTable is CREATE TABLE in either dialect. Clauses that are absent are nil or empty.
type CreateTable struct {
	Table       Table
	IfNotExists bool
	Doris       bool // Some clause exists only in Doris's dialect.

	Columns       []ColumnDefinition
	Indexes       []Index
	PrimaryKey    []Name
	PartitionedBy []Name
	Comment       *string
	Options       []Option

	Model        *Model
	Partitioning *Partitioning
	Distribution *Distribution

	Like  *Like
	Query *Select
}

// ColumnDefinition defines a column. In its Type, a DECIMAL without parameters has the precision 0.
type ColumnDefinition struct {
	Name      Name
	Type      types.Type // Null if CREATE TABLE AS gives only names.
	StandsFor string     // A type of Doris for which Type stands in, such as LARGEINT.
	Nullable  bool       // NULL is spelled out.
	Aggregate *Name      // In upper case.
	Default   *Default
	Comment   *string
}

// Default is a column's DEFAULT: a literal, or CURRENT_TIMESTAMP or CURRENT_DATE.
type Default struct {
	Literal
	Now bool
}

// Index is Doris's INDEX within a list of columns.
type Index struct {
	Column Name
	Kind   string // As Paimon calls it.
}

// Option is a table's option or property.
type Option struct {
	Position
	Key, Value string
}

// Model is Doris's DUPLICATE KEY, UNIQUE KEY or AGGREGATE KEY.
type Model struct {
	Position
	Kind    string // The first word.
	Columns []Name
}

// Distribution is DISTRIBUTED BY. It has no Columns for RANDOM, and no Buckets for AUTO or if they are not given.
type Distribution struct {
	Position
	Columns []Name
	Random  bool
	Buckets int
}

// Like copies a table's definition, except for what Excluded names: OPTIONS, CONSTRAINTS or PARTITIONS.
type Like struct {
	Table    Table
	Excluded map[string]bool
}

// Partitioning is Doris's PARTITION BY.
type Partitioning struct {
	Position
	List       bool
	Columns    []Name
	Partitions []Partition
}

// Partition is one of Doris's partitions, or with a Step, a series of them.
type Partition struct {
	Name        Name
	IfNotExists bool
	// From is nil after LESS THAN. To is empty for MAXVALUE.
	From, To []Literal
	Values   [][]Literal
	Step     int
	Unit     string // Of the step, in upper case. Empty for numbers.

	Options      []Option
	Distribution *Distribution
}

// DropTable is DROP TABLE.
type DropTable struct {
	Table    Table
	IfExists bool
}

// RenameTable is ALTER TABLE ... RENAME.
type RenameTable struct {
	Table, To Table
	IfExists  bool
}

// DropPartitions is ALTER TABLE ... DROP PARTITION, with Doris's Names or Paimon's Values.
type DropPartitions struct {
	Table    Table
	IfExists bool // Of the partitions.
	Names    []Name
	Values   [][]ColumnValue
}

// ShowCreateTable is SHOW CREATE TABLE.
type ShowCreateTable struct{ Table Table }

// ShowPartitions lists a table's partitions, or those with some values.
type ShowPartitions struct {
	Table  Table
	Values []ColumnValue
}

// ShowGroups is SHOW PROC '/colocation_group'.
type ShowGroups struct{}

// AlterTable makes all of its changes, or none.
type AlterTable struct {
	Table    Table
	IfExists bool
	Changes  []TableChange
}

// TableChange is one of *AddColumn, *ModifyColumn, *DropColumn, *SetOptions, *SetComment, *AddPartition,
// *RenamePartition and *MentionPartition.
type TableChange interface{ Pos() Position }

// ColumnPath names a column, or a field within one.
type ColumnPath struct {
	Position
	Names []string
}

// Place is FIRST, or AFTER a column.
type Place struct{ After string }

// AddColumn adds a column.
type AddColumn struct {
	ColumnPath
	IfNotExists bool
	Column      ColumnDefinition
	Place       *Place
}

// ModifyColumn changes the parts of a column that it gives. A Column.Type of the kind Null is no change.
type ModifyColumn struct {
	ColumnPath
	NewName string
	Column  ColumnDefinition
	NotNull *bool
	Place   *Place
}

// DropColumn drops a column.
type DropColumn struct {
	ColumnPath
	IfExists bool
}

// SetOptions sets options, or resets them.
type SetOptions struct {
	Position
	Options []Option
	Reset   bool
}

// SetComment changes the table's comment.
type SetComment struct {
	Position
	Text string
}

// AddPartition adds Doris's partitions.
type AddPartition struct {
	Position
	Partition Partition
}

// RenamePartition renames one of Doris's partitions.
type RenamePartition struct {
	Name
	To string
}

// MentionPartition is ADD PARTITION with the values of Paimon's partition keys.
type MentionPartition struct {
	Position
	Values []ColumnValue
}

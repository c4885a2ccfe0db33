// Package load adds the rows of CSV, TSV, JSON Lines and Parquet files to a table, in one commit.
//
// Text is cut into chunks of whole records, which workers split into cells and convert a column at a time. A survey, a
// first pass over all rows, is made only to judge a new table's types or to learn how a file spells dates and numbers.
package load

import (
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/write"
	"github.com/tarnlake/tarn/snapshot"
)

// Limits on a file.
const (
	MaxRecordBytes = 16 << 20
	MaxColumns     = 4096
)

// Request describes a load. Messages name its fields by the flags of tarn load.
type Request struct {
	Table catalog.Name
	// Files are local paths, or - for Stdin. Of two rows with one key, that in the later file or line wins.
	Files      []string
	Stdin      io.Reader
	Reading    Reading
	Definition Definition
	Overwrite  bool
	// Means has the commit options, threads and budget. Its path and name are ignored.
	Means    write.Table
	Progress *Progress // May be nil.
}

// Definition shapes a table that has to be created. A table that exists must agree with it.
type Definition struct {
	Key, Partition []string
	Options        map[string]string
	Types          map[string]types.Type // Of the columns that are not to be judged from their values.
}

// Reading says how to read the files. What is left zero is found out from each file.
type Reading struct {
	Format        Format
	Encoding      encoding.Encoding // UTF-8 if nil. A byte-order mark overrides it.
	Delimiter     byte
	Escape        Escape
	Skip          *int // Lines above the header, or above the rows if there is none.
	NoHeader      bool
	Columns       []string // Names for the fields, in place of the header's.
	Nulls         []string
	DateOrder     DateOrder
	DecimalMark   byte
	Zone          *time.Location // The machine's if nil.
	Trim          bool           // Drop the spaces around text that is not in quotes.
	Raw           bool           // Keep the ' that guards a spreadsheet against a formula.
	KeepBlankRows bool
	IgnoreExtra   bool // Skip the columns that the table lacks.
}

// Format is a kind of file.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	TSV     Format = "tsv"
	JSON    Format = "json"
	Parquet Format = "parquet"
)

// Escape is how a field comes to hold a delimiter or a line break.
type Escape string

// The escapes.
const (
	Quotes    Escape = "quotes"
	Backslash Escape = "backslash"
	NoEscape  Escape = "none"
)

// DateOrder is the order of day, month and year.
type DateOrder string

// The orders.
const (
	DMY DateOrder = "dmy"
	MDY DateOrder = "mdy"
	YMD DateOrder = "ymd"
)

// Result is the outcome of a load.
type Result struct {
	write.Result
	Created *snapshot.Schema // Nil if the table existed.
}

// Stage is a part of a load.
type Stage int32

// The stages.
const (
	Opening Stage = iota
	Surveying
	Writing
	Committing
)

func (s Stage) String() string {
	return [...]string{"opening", "judging types", "loading", "committing"}[s]
}

// Progress is the advance of a load. Any goroutine may read it.
type Progress struct {
	stage             atomic.Int32
	rows, done, total atomic.Int64 // The last two in bytes of the files.
}

// Read returns the stage, and the share of the files and the rows that it has been through.
func (p *Progress) Read() (stage Stage, share float64, rows int64) {
	return Stage(p.stage.Load()), min(1, float64(p.done.Load())/float64(max(p.total.Load(), 1))), p.rows.Load()
}

func (p *Progress) begin(stage Stage) {
	p.stage.Store(int32(stage))
	p.rows.Store(0)
	p.done.Store(0)
}

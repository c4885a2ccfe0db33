package compact

import (
	"context"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lsm"
)

const (
	// pieceBytes of input make about one row group.
	pieceBytes = 12 << 20
	// A piece has minPieceRows even if files are to be tiny.
	minPieceRows = 1024

	// What Java's writer puts in a page, and in a dictionary, at most.
	pageRows, pageBytes = 20_000, 1 << 20
	// cursorBytes is what reading a column takes apart from its values.
	cursorBytes = 4 << 10
	// transferBytes is what a thread fetches ahead from an object store, and holds back from it.
	transferBytes = 64 << 20
)

// task is some files of a bucket that yield one sequence of new files, and one of changelog files.
type task struct {
	plan     *Plan
	files    []*datafile.File
	rewrites bool // If not, its one file only moves to another level.

	// The rest is for a primary-key table.
	section          lsm.Section // The files, as runs.
	deeper           lsm.Section // The runs below the output, in which keys are looked up.
	looksUp, logs    bool
	dropsRetractions bool
}

// work is a task that has begun: pieces whose rows follow one another.
type work interface {
	pieces() int
	newWorker() worker
	close()
}

// worker is one goroutine's share of some work.
type worker interface {
	run(ctx context.Context, piece int, out *lane) error
	close()
}

// piecesOf returns into how many pieces some files are best cut: so many that each thread gets the same.
func (r *run) piecesOf(files []*datafile.File) int64 {
	pieces := min(sizeOf(files)/max(min(pieceBytes, r.targetSize/4), 1), rowsOf(files)/minPieceRows) + 1
	if threads := int64(r.threads); pieces > threads {
		pieces += (threads - pieces%threads) % threads
	}
	return pieces
}

// readingCost estimates the memory for a page of each column of the largest of some files.
func (t *table) readingCost(files []*datafile.File) (cost int64) {
	var texts int64
	for _, field := range t.schema.Fields {
		if class := field.Type.Class(); class == types.BytesClass || !field.Type.IsScalar() {
			texts++
		}
	}
	columns := int64(len(t.schema.Fields) + 2)
	for _, file := range files {
		rows := min(file.Rows, pageRows)
		// The strings of a row are taken to be as long as all of it is compressed.
		text := min(file.Size/max(file.Rows, 1)*rows, texts*pageBytes)
		cost = max(cost, columns*(cursorBytes+8*rows)+text)
	}
	return cost
}

// writingCost estimates the memory in which a thread collects and encodes the rows of a task.
func (t *table) writingCost(k *task) int64 {
	const inflation, most = 8, 40 << 20
	cost := min(inflation*sizeOf(k.files), most)
	if k.logs {
		cost *= 2
	}
	if t.source.Remote {
		cost += min(2*sizeOf(k.files), transferBytes)
	}
	return cost
}

// mergingCost estimates the memory of a thread that reads all runs of a task at once.
func (t *table) mergingCost(k *task) int64 {
	cost := t.writingCost(k)
	for _, section := range []lsm.Section{k.section, k.deeper} {
		for _, run := range section {
			cost += t.readingCost(run)
		}
	}
	return cost
}

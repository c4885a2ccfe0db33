package vector

// Narrower halves the memory of 64-bit integers that fit in 32, before they are stored. It only holds scratch memory.
type Narrower struct {
	scratch []*Vector
	batch   Batch
}

// Narrow returns the rows of batch. They are valid until the next call.
func (n *Narrower) Narrow(batch *Batch) *Batch {
	if len(n.scratch) != len(batch.Columns) {
		n.scratch = NewVectors(len(batch.Columns))
	}
	n.batch = Batch{Columns: append(n.batch.Columns[:0], batch.Columns...), Len: batch.Len}
	for i, column := range batch.Columns {
		if column.Width == Int64 && column.Magnitude() < 32 {
			n.batch.Columns[i] = column.As(Int32, n.scratch[i])
		}
	}
	return &n.batch
}

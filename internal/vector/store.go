package vector

// smallDictionary is the most entries for which keeping strings as codes beats copying them.
const smallDictionary = 4096

// Store gathers batches into columns that it owns. Strings from small dictionaries stay codes.
type Store struct {
	columns []storedColumn
	rows    int
	scratch Vector
}

type storedColumn struct {
	entries Vector // One per row until a dictionary is met.
	codes   Vector
	coded   bool
	starts  map[uint64]int32 // Where each dictionary's entries begin.
}

// Len returns the number of rows stored.
func (s *Store) Len() int { return s.rows }

// Size returns the bytes that s holds.
func (s *Store) Size() int64 {
	var size int64
	for i := range s.columns {
		size += s.columns[i].entries.Size() + s.columns[i].codes.Size()
	}
	return size
}

// Append copies n rows.
func (s *Store) Append(columns []*Vector, n int) {
	if n == 0 {
		return
	}
	if s.columns == nil {
		s.columns = make([]storedColumn, len(columns))
	}
	for i, column := range columns {
		s.columns[i].append(column, &s.scratch)
	}
	s.rows += n
}

func (c *storedColumn) append(v, scratch *Vector) {
	small := v.Width == Bytes && v.Dict != nil && v.Dict.ID != 0 && v.Dict.Len <= smallDictionary
	start, known := int32(0), false
	if small {
		start, known = c.starts[v.Dict.ID]
		small = known || v.Dict.Len <= 4*v.Len
	}
	if small && !c.coded {
		c.coded, c.starts = true, map[uint64]int32{}
		c.codes.Reset(Int32, c.entries.Len)
		Sequence(Values[int32](&c.codes), 0, c.entries.Len)
		if c.entries.Nulls != nil {
			copy(c.codes.OwnNulls(), c.entries.Nulls)
		}
	}
	if !small {
		start = int32(c.entries.Len)
		c.entries.Append(v, scratch)
	} else if !known {
		start = int32(c.entries.Len)
		c.starts[v.Dict.ID] = start
		c.entries.Append(v.Dict, scratch)
	}
	if !c.coded {
		return
	}
	scratch.Reset(Int32, v.Len)
	scratch.Nulls = v.Nulls
	if codes := Values[int32](scratch); small {
		for i, code := range v.Codes() {
			codes[i] = start + code
		}
	} else {
		Sequence(codes, int(start), v.Len)
	}
	c.codes.Append(scratch, nil)
}

// Finish returns all rows, frozen. Nothing may be appended afterwards. Without rows there are no columns either.
func (s *Store) Finish() *Batch {
	batch := &Batch{Columns: make([]*Vector, len(s.columns)), Len: s.rows}
	for i := range s.columns {
		c := &s.columns[i]
		batch.Columns[i] = c.entries.Freeze()
		if c.coded {
			c.codes.Width, c.codes.Dict = Bytes, &c.entries
			batch.Columns[i] = c.codes.Freeze()
		}
	}
	return batch
}

// Reset empties s and keeps its memory. What [Store.Finish] returned must no longer be in use.
func (s *Store) Reset() {
	for i := range s.columns {
		c := &s.columns[i]
		c.entries.Reset(c.entries.Width, 0)
		c.coded, c.starts = false, nil
	}
	s.rows = 0
}

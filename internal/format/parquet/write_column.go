package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/vector"
)

// internStep is how many values a dictionary takes at once. It bounds the scratch memory of each column's table.
const (
	internStep    = 1024
	internScratch = 40 * internStep
)

// encoder turns the values of one leaf into the pages of a chunk. It starts with a dictionary, and gives that up if
// the first page does not gain by it, or once it is too large.
type encoder struct {
	*leafColumn
	work *workspace

	// The open page has codes or values, and no definition levels until one of its rows is NULL.
	entries     int // Its values and NULLs.
	codes       []int32
	values      vector.Vector
	definitions []int32
	repetitions []int32 // Only within a list.

	coding     bool // Whether values still go into the dictionary.
	dictionary hashtable.Groups
	keys       [1]*vector.Vector

	chunkState
}

// chunkState is what has been encoded of a chunk.
type chunkState struct {
	dictionaryPage encodedPage
	pages          []encodedPage
	encodedBytes   int
	summary        Summary
	hashes         []uint64
	bloom          []byte

	compared, plainWins      bool // Whether deltas were tried against plain values, and with what result.
	rawPages                 int  // How many more pages are not worth compressing.
	narrowPages, narrowWidth int  // How many more may be narrow frames without a trial, and how wide.
}

func (e *encoder) reset() {
	e.chunkState = chunkState{pages: e.pages[:0], hashes: e.hashes[:0]}
	e.coding = !e.NoDictionary && e.stored.physical != format.Boolean
	e.dictionary.Reset()
	e.clearPage()
}

func (e *encoder) clearPage() {
	e.entries, e.codes, e.definitions, e.repetitions = 0, e.codes[:0], e.definitions[:0], e.repetitions[:0]
	e.values.Reset(vector.Int8, 0)
}

func (e *encoder) size() int64 {
	size := int64(4*cap(e.codes)+4*cap(e.definitions)+4*cap(e.repetitions)+8*cap(e.hashes)) + e.values.Size()
	if table := e.dictionary.Size(); table > 0 {
		size += table + min(4*table, internScratch)
	}
	return size
}

func (e *encoder) openBytes() int {
	return len(e.codes)*codeWidth(e.dictionary.Len())/8 + e.stored.plainSize(&e.values)
}

func (e *encoder) dictionaryBytes() int {
	if e.dictionary.Len() == 0 {
		return 0
	}
	return e.stored.plainSize(e.dictionary.Keys()[0])
}

// append adds values, whose NULL flags it ignores. definitions is nil if every row has a value, and
// repetitions outside lists.
func (e *encoder) append(values *vector.Vector, definitions, repetitions []int32) error {
	o, part := &e.work.options, &e.work.part
	for done := 0; done < values.Len || len(definitions) > 0; {
		room := o.PageRows - e.entries
		count := e.fit(values, done, min(room, values.Len-done))
		entries := count
		if definitions != nil {
			entries, count = e.appendLevels(definitions[:min(room, len(definitions))], count)
			if repetitions != nil {
				entries, count = e.finishRow(definitions, repetitions, entries, count)
				repetitions = repetitions[entries:]
			}
			definitions = definitions[entries:]
		} else if len(e.definitions) > 0 {
			e.defineUpTo(e.entries + entries)
		}
		part.View(values, done, done+count)
		part.Nulls = nil
		e.appendValues(part)
		done, e.entries = done+count, e.entries+entries
		if e.entries >= o.PageRows || e.openBytes() >= o.PageBytes || e.coding && e.dictionaryBytes() >= o.DictionaryBytes {
			if err := e.endPage(); err != nil {
				return err
			}
		}
	}
	return nil
}

// fit returns how many of n values, from the first on, fill the open page or the dictionary.
func (e *encoder) fit(v *vector.Vector, first, n int) int {
	room := e.work.options.PageBytes - e.openBytes()
	if e.coding {
		room, n = e.work.options.DictionaryBytes, min(n, internStep)
	}
	if v.Width != vector.Bytes {
		return min(n, room/max(e.stored.size, 1)+1)
	}
	if v.Dict == nil {
		for i, span := range vector.Values[vector.Span](v)[first:][:n] {
			if room -= lengthSize + span.Len(); room <= 0 {
				return i + 1
			}
		}
	} else if !e.coding || len(v.Dict.Heap) > room {
		spans := vector.Values[vector.Span](v.Dict)
		for i, code := range v.Codes()[first:][:n] {
			if room -= lengthSize + spans[code].Len(); room <= 0 {
				return i + 1
			}
		}
	}
	return n
}

// appendLevels takes the levels that go with at most limit values, and counts them and their values.
func (e *encoder) appendLevels(definitions []int32, limit int) (entries, values int) {
	for _, level := range definitions {
		if values += vector.Bit(level == e.maxDefinition); values > limit {
			values--
			break
		}
		entries++
	}
	e.defineUpTo(e.entries)
	e.definitions = append(e.definitions, definitions[:entries]...)
	return entries, values
}

// defineUpTo gives levels to entries that came without, since they are values.
func (e *encoder) defineUpTo(entries int) {
	start := len(e.definitions)
	e.definitions = append(e.definitions, make([]int32, entries-start)...)
	vector.Fill(e.definitions[start:], e.maxDefinition)
}

func (e *encoder) appendValues(v *vector.Vector) {
	switch {
	case v.Len == 0:
	case !e.coding:
		e.values.Append(v, &e.work.flat)
	default:
		if v.Width == vector.Float64 { // By their bits, to keep the zeros apart.
			e.work.bits.Wrap(vector.Int64, v.Flat(&e.work.flat).Data())
			v = &e.work.bits
		}
		e.keys[0] = v
		e.codes = append(e.codes, e.dictionary.Intern(e.keys[:], v.Len)...)
	}
}

// dictionaryValues returns the dictionary's values.
func (e *encoder) dictionaryValues() *vector.Vector {
	keys := e.dictionary.Keys()[0]
	if e.stored.logical.IsFloat() {
		e.work.bits.Wrap(vector.Float64, keys.Data())
		return &e.work.bits
	}
	return keys
}

// usedEntries returns each value of the open page's codes at least once.
func (e *encoder) usedEntries() *vector.Vector {
	w, codes := e.work, e.codes
	if size := e.dictionary.Len(); size < len(codes) {
		w.seen = vector.Resize(w.seen, size)
		seen := w.seen
		clear(seen)
		for _, code := range codes {
			seen[code] = true
		}
		w.codes = vector.Resize(w.codes, size)
		count := 0
		for code, is := range seen {
			w.codes[count] = int32(code)
			count += vector.Bit(is)
		}
		codes = w.codes[:count]
	}
	w.used.Take(e.dictionaryValues(), codes)
	return &w.used
}

// judgeDictionary gives the dictionary up unless the first page gains by it.
func (e *encoder) judgeDictionary() error {
	if len(e.codes) > 0 {
		e.work.used.Take(e.dictionaryValues(), e.codes)
		if keep, err := e.dictionaryPays(&e.work.used); keep || err != nil {
			return err
		}
		e.values.Append(&e.work.used, &e.work.flat)
	}
	e.coding, e.codes = false, e.codes[:0]
	e.dictionary.Reset()
	return nil
}

func (e *encoder) dictionaryPays(values *vector.Vector) (_ bool, err error) {
	w, distinct := e.work, e.dictionary.Len()
	plain := values.Len * e.stored.size
	if values.Width == vector.Bytes {
		for _, span := range vector.Values[vector.Span](values) {
			plain += lengthSize + span.Len()
		}
	}
	codes, entries := values.Len*codeWidth(distinct)/8, e.dictionaryBytes()
	if codes+entries >= plain*9/10 {
		return false, nil
	}
	// Codes count up as values appear. If few are new in the second half, later pages will share the entries.
	_, early := vector.Bounds(e.codes[:(len(e.codes)+1)/2])
	if distinct <= max(values.Len/64, 64) || distinct < int(early)*7/4 || plain > 4*w.options.PageBytes {
		return true, nil
	}
	// Otherwise equal values lie together, as in a sorted column, where deltas or the codec may do better.
	encoding := format.Plain
	if e.mayUseDeltas(summarise(values)) {
		encoding = format.DeltaBinaryPacked
	}
	w.rival = w.appendValues(w.rival[:0], e.stored, encoding, values)
	w.rivalCompressed, err = e.Compression.compress(w.rivalCompressed[:0], w.rival)
	return codes+entries/2 < len(w.rivalCompressed), err
}

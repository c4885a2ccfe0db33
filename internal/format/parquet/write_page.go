package parquet

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// plainDictionary is how pages of version 1 name the dictionary encoding.
const plainDictionary = format.PlainDictionary //nolint:staticcheck // Java writes it too.

// How many pages follow a trial's choice of a raw frame, and of a narrow one.
const rawRun, narrowRun = 7, 32

// encodedPage is a page as it will be written. Its sizes include its header.
type encodedPage struct {
	pieces          [][]byte
	size, plainSize int
	entries, rows   int
	encoding        format.Encoding
	summary         Summary // With its bounds cut for the column index.
}

// endPage encodes the open page, if it holds anything.
func (e *encoder) endPage() (err error) {
	if e.entries == 0 {
		return nil
	}
	if e.entries > maxPageRows || e.openBytes()+e.dictionaryBytes() > 3*largestPage {
		return fmt.Errorf("column %q: a value with so many or such long elements %w", e.Name, errUnsupported)
	}
	if e.coding && len(e.pages) == 0 {
		if err := e.judgeDictionary(); err != nil {
			return err
		}
	}
	w, values := e.work, &e.values
	if e.coding {
		values = e.usedEntries()
	}
	page := encodedPage{entries: e.entries, rows: e.openRows(), summary: summarise(values)}
	page.summary.Nulls = int64(e.entries - len(e.codes) - e.values.Len)
	if e.BloomRate > 0 {
		e.hashValues(values)
	}
	w.body = e.encodeLevels(e.encodeLevels(w.body[:0], e.repetitions, e.maxRepetition), e.definitions, e.maxDefinition)
	if page.encoding, err = e.encodeValues(page.summary); err != nil {
		return err
	}
	e.summary.merge(page.summary)
	page.summary = page.summary.cut(e.stored.logical, pageBoundLength)
	err = e.keep(&page, format.PageHeader{Type: format.DataPage, DataPageHeader: some(format.DataPageHeader{
		NumValues: int32(e.entries), Encoding: page.encoding, Statistics: format.Statistics{NullCount: page.summary.Nulls},
		DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	})})
	e.pages, e.encodedBytes = append(e.pages, page), e.encodedBytes+page.size
	e.coding = e.coding && e.dictionaryBytes() < w.options.DictionaryBytes
	e.clearPage()
	return err
}

// encodeLevels appends the levels of the open page. If there are none, each is the most.
func (e *encoder) encodeLevels(dst []byte, levels []int32, most int32) []byte {
	if most == 0 {
		return dst
	}
	start, width := len(dst), bits.Len32(uint32(most))
	if dst = append(dst, make([]byte, lengthSize)...); len(levels) == 0 {
		dst = appendRun(dst, most, e.entries, width)
	} else {
		dst = appendHybrid(dst, levels, width)
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-lengthSize))
	return dst
}

// mayUseDeltas keeps differences from overflowing, where readers disagree. Strings stay plain: Paimon 1.3 misreads
// DELTA_LENGTH_BYTE_ARRAY.
func (e *encoder) mayUseDeltas(s Summary) bool {
	if !e.work.options.Deltas || e.stored.physical != format.Int32 && e.stored.physical != format.Int64 || s.Min.IsNull() {
		return false
	}
	return s.Max.Int.Sub(s.Min.Int).Cmp(types.Wide(1<<(8*e.stored.size-2))) < 0
}

// encodeValues appends the open page's values to the body, and compresses that.
func (e *encoder) encodeValues(s Summary) (encoding format.Encoding, err error) {
	w := e.work
	levels := len(w.body)
	if e.coding {
		width := codeWidth(e.dictionary.Len())
		w.body = appendHybrid(append(w.body, byte(width)), e.codes, width)
		return plainDictionary, e.compress(true)
	}
	if !e.plainWins && e.mayUseDeltas(s) {
		encoding = format.DeltaBinaryPacked
	}
	w.body = w.appendValues(w.body, e.stored, encoding, &e.values)
	if encoding == format.Plain {
		return encoding, e.compressPlain(s, levels)
	}
	if err := e.compress(true); err != nil || e.compared {
		return encoding, err
	}
	// Packing hides from the codec values that repeat far apart.
	w.rival = w.appendValues(append(w.rival[:0], w.body[:levels]...), e.stored, format.Plain, &e.values)
	w.rivalCompressed, err = e.Compression.compress(w.rivalCompressed[:0], w.rival)
	if e.compared, e.plainWins = true, len(w.rivalCompressed) < len(w.compressed)*9/10; e.plainWins {
		w.body, w.rival, w.compressed, w.rivalCompressed = w.rival, w.body, w.rivalCompressed, w.compressed
		encoding, e.rawPages = format.Plain, 0
	}
	return encoding, err
}

// compressPlain prefers a narrow frame, unless a trial shows that the codec does clearly better.
func (e *encoder) compressPlain(s Summary, levels int) error {
	w, count := e.work, e.values.Len
	width := max((bits.Len64(s.Min.Int.Lo^s.Max.Int.Lo)+7)/8, minNarrow)
	if e.stored.physical != format.Int64 || !e.Compression.favoursSpeed() || width > maxNarrow || count <= leadValues || levels > zstdBlock/2 {
		return e.compress(false)
	}
	if e.narrowPages == 0 || width > e.narrowWidth {
		if err := e.compress(false); err != nil || levels+count*width > len(w.compressed)*9/8 {
			return err
		}
		e.narrowPages, e.narrowWidth = narrowRun, width
	}
	e.narrowPages--
	w.compressed = appendNarrowFrame(w.compressed[:0], w.body, count, width)
	return nil
}

// compress leaves the body as it is, inside a zstd frame, where too little is saved to pay for decoding. Packed values
// are quick to read otherwise, so they must save more.
func (e *encoder) compress(packed bool) (err error) {
	w := e.work
	if e.rawPages > 0 {
		e.rawPages--
	} else {
		w.compressed, err = e.Compression.compress(w.compressed[:0], w.body)
		wanted := len(w.body) / 10 << vector.Bit(packed)
		if err != nil || !e.Compression.favoursSpeed() || len(w.body)-len(w.compressed) > wanted {
			return err
		}
		e.rawPages = rawRun * vector.Bit(len(w.body) > 1<<10)
	}
	w.compressed = appendRawFrame(w.compressed[:0], w.body)
	return nil
}

// keep completes the header of the compressed body, and copies both to the group's pages.
func (e *encoder) keep(page *encodedPage, header format.PageHeader) error {
	w := e.work
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(w.body)), int32(len(w.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(w.compressed))
	head, err := thrift.Marshal(&compact, &header)
	page.pieces = w.pages.add(w.pages.add(nil, head), w.compressed)
	page.size, page.plainSize = len(head)+len(w.compressed), len(head)+len(w.body)
	return err
}

// finish encodes what follows from all pages: the bloom filter and the dictionary.
func (e *encoder) finish() error {
	e.buildBloomFilter()
	if e.dictionary.Len() == 0 {
		return nil
	}
	w := e.work
	w.body, e.rawPages = w.appendValues(w.body[:0], e.stored, format.Plain, e.dictionaryValues()), 0
	if err := e.compress(false); err != nil {
		return err
	}
	return e.keep(&e.dictionaryPage, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: some(
		format.DictionaryPageHeader{NumValues: int32(e.dictionary.Len()), Encoding: plainDictionary},
	)})
}

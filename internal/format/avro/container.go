// Package avro reads Avro container files of records, without reflection: manifests record by record, binding fields
// by name, and data files into vectors.
//
//	| "Obj" 1 | map of metadata | sync marker | { record count | size | compressed records | sync marker } ... |
//
// The libraries parse the schema and set up a decompressor again for each file, which takes longer than all the rest
// of reading a small manifest. They also cannot decode the blocks of a large one in parallel.
package avro

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/tarnlake/tarn/internal/format"
)

const (
	magic    = "Obj\x01"
	syncSize = 16
)

// File is a container file in memory. Goroutines may read its blocks at the same time.
type File struct {
	Blocks []Block

	header
}

type header struct {
	schema     *schema
	decompress format.Codec
	marker     []byte
}

// Block is a run of records that is compressed as one.
type Block struct {
	Records int
	data    []byte
}

func (d *decoder) header() (h header, err error) {
	if string(d.take(int64(len(magic)))) != magic {
		return h, errors.New("the file is damaged, or is not an Avro file")
	}
	var schemaText, codec []byte
	d.items(func() {
		switch key, value := d.bytes(), d.bytes(); string(key) {
		case "avro.schema":
			schemaText = value
		case "avro.codec":
			codec = value
		}
	})
	if h.marker = d.take(syncSize); d.failed {
		return h, errDamaged
	}
	if h.decompress, err = codecNamed(string(codec)); err != nil {
		return h, err
	}
	if h.schema, err = memoisedSchema(schemaText); err != nil {
		return h, fmt.Errorf("the Avro schema cannot be read: %w", err)
	}
	return h, nil
}

// Open parses the header and finds the blocks. The file keeps data.
func Open(data []byte) (*File, error) {
	d := &decoder{data: data}
	header, err := d.header()
	if err != nil {
		return nil, err
	}
	file := &File{header: header}
	for d.pos < len(d.data) {
		records, block := d.long(), d.bytes()
		if records < 0 || records > maxBlockSize || !bytes.Equal(d.take(syncSize), file.marker) {
			d.fail()
		}
		file.Blocks = append(file.Blocks, Block{Records: int(records), data: block})
	}
	if d.failed {
		return nil, errDamaged
	}
	return file, nil
}

// Records returns the number of records that blocks claim to hold.
func Records(blocks []Block) (count int64) {
	for _, block := range blocks {
		count += int64(block.Records)
	}
	return count
}

var blockBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Read stores each record of the given blocks into the targets of fields, and calls visit.
// Bytes and arrays are valid only until visit returns.
func (f *File) Read(blocks []Block, fields []Field, visit func() error) error {
	record, err := bind(Field{Name: "record", Into: fields}, f.schema)
	if err != nil {
		return err
	}
	buffer := blockBuffers.Get().(*[]byte)
	defer blockBuffers.Put(buffer)
	for _, block := range blocks {
		if *buffer, err = f.decompress(*buffer, block.data, maxBlockSize); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		d := &decoder{data: *buffer}
		if err := d.readRecords(block.Records, record, visit); err != nil {
			return err
		}
		if d.pos != len(d.data) {
			return errDamaged
		}
	}
	return nil
}

package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

var compact thrift.CompactProtocol

// decodeThrift fills target, which may then point into data, and returns the bytes used.
func decodeThrift(data []byte, target any) (used int, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("%v", problem)
		}
	}()
	reader := boundedReader{compact.NewReaderFromBytes(data), len(data)}
	err = thrift.NewDecoder(reader).Decode(target)
	return reader.BytesRead(), err
}

// boundedReader stops the library from allocating a list that the data is too short to hold.
type boundedReader struct {
	thrift.BytesReader
	size int
}

func (r boundedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if left := r.size - r.BytesRead(); err == nil && int(list.Size) > left {
		err = fmt.Errorf("a list of %d items in %d bytes", list.Size, left)
	}
	return list, err
}

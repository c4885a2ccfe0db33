package flight

import "github.com/apache/arrow-go/v18/arrow"

// sizeOf returns the bytes of a batch's buffers.
func sizeOf(record arrow.RecordBatch) (bytes int64) {
	for _, column := range record.Columns() {
		bytes += int64(column.Data().SizeInBytes())
	}
	return bytes
}

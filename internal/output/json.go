package output

import (
	"io"

	"github.com/tarnlake/tarn/internal/types"
)

func newJSONWriter(w io.Writer, columns []types.Field, options Options) Writer {
	s := &style{format: JSON, null: "null", zone: options.Zone}
	l := newLineWriter(w, columns, options.Workers, s, func(column int) string {
		key := []byte{','}
		if column == 0 {
			key[0] = '{'
		}
		return string(appendJSONString(key, []byte(columns[column].Name))) + ":"
	})
	l.ending = "}\n"
	return l
}

func appendJSONString(dst, text []byte) []byte {
	return append(jsonText.append(append(dst, '"'), text), '"')
}

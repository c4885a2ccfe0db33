package mysql

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	wire "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tarnlake/tarn/sql"
)

// arguments reads the rest of COM_STMT_EXECUTE.
func (p *prepared) arguments(m *message) ([]any, error) {
	arguments := make([]any, p.statement.Parameters())
	if len(arguments) == 0 {
		return nil, m.err()
	}
	nulls := m.take(uint64(len(arguments)+7) / 8)
	if m.integer(1) == 1 {
		p.types = slices.Clone(m.take(2 * uint64(len(arguments))))
	}
	for i := 0; i < len(arguments) && !m.short; i++ {
		switch long, sentAhead := p.long[i]; {
		case !sentAhead && nulls[i/8]>>(i%8)&1 == 1:
		case p.types == nil:
			return nil, refusal(wire.ER_WRONG_ARGUMENTS, "the arguments have no types")
		case sentAhead:
			arguments[i] = bytesArgument(p.types[2*i], long)
		default:
			arguments[i] = m.argument(p.types[2*i], p.types[2*i+1]&wire.PARAM_UNSIGNED != 0)
		}
	}
	return arguments, m.err()
}

func (m *message) argument(code byte, unsigned bool) any {
	switch code {
	case wire.MYSQL_TYPE_NULL:
		return nil
	case wire.MYSQL_TYPE_TINY:
		return m.whole(1, unsigned)
	case wire.MYSQL_TYPE_SHORT, wire.MYSQL_TYPE_YEAR:
		return m.whole(2, unsigned)
	case wire.MYSQL_TYPE_LONG, wire.MYSQL_TYPE_INT24:
		return m.whole(4, unsigned)
	case wire.MYSQL_TYPE_LONGLONG:
		return m.whole(8, unsigned)
	case wire.MYSQL_TYPE_FLOAT:
		return math.Float32frombits(uint32(m.integer(4)))
	case wire.MYSQL_TYPE_DOUBLE:
		return math.Float64frombits(m.integer(8))
	default:
		return bytesArgument(code, m.counted())
	}
}

func (m *message) whole(bytes uint64, unsigned bool) any {
	n, spare := m.integer(bytes), 64-8*bytes
	if unsigned {
		return n
	}
	return int64(n<<spare) >> spare
}

// bytesArgument converts a value that has a length. Dates and times leave out the fields at their end that are zero.
func bytesArgument(code byte, data []byte) any {
	switch m := (&message{rest: data}); code {
	case wire.MYSQL_TYPE_DECIMAL, wire.MYSQL_TYPE_NEWDECIMAL:
		return sql.Number(data)
	case wire.MYSQL_TYPE_DATE, wire.MYSQL_TYPE_NEWDATE:
		return sql.Typed{Type: "DATE", Text: m.date()}
	case wire.MYSQL_TYPE_DATETIME, wire.MYSQL_TYPE_TIMESTAMP:
		return m.clock("TIMESTAMP", m.date()+" ", 0)
	case wire.MYSQL_TYPE_TIME:
		sign := strings.Repeat("-", int(m.integer(1)&1))
		return m.clock("TIME", sign, m.integer(4))
	case wire.MYSQL_TYPE_TINY_BLOB, wire.MYSQL_TYPE_BLOB, wire.MYSQL_TYPE_MEDIUM_BLOB, wire.MYSQL_TYPE_LONG_BLOB, wire.MYSQL_TYPE_BIT:
		return data
	}
	if !utf8.Valid(data) { // Some drivers send bytes as strings.
		return data
	}
	return string(data)
}

func (m *message) date() string {
	return fmt.Sprintf("%04d-%02d-%02d", m.integer(2), m.integer(1), m.integer(1))
}

// clock gives the type no more digits than the value needs.
func (m *message) clock(kind, before string, days uint64) sql.Typed {
	text := fmt.Sprintf("%s%02d:%02d:%02d", before, 24*days+m.integer(1), m.integer(1), m.integer(1))
	fraction := strings.TrimRight(fmt.Sprintf("%06d", m.integer(4)), "0")
	return sql.Typed{Type: fmt.Sprintf("%s(%d)", kind, len(fraction)), Text: text + "." + cmp.Or(fraction, "0")}
}

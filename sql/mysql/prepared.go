package mysql

import (
	"encoding/binary"
	"errors"
	"math"

	wire "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/sql"
)

// preparedPackets is how many of the largest packets the texts of a connection's prepared statements may add up to.
const preparedPackets = 2

// preparedStatements are those of one connection.
type preparedStatements struct {
	byID                 map[uint32]*prepared
	lastID               uint32
	textBytes, longBytes int
}

type prepared struct {
	statement *sql.Statement
	textBytes int
	types     []byte         // Two bytes for each parameter. A client sends them only when they change.
	long      map[int][]byte // What was sent ahead of the next execution, by parameter.
	failure   error          // Of sending that, which has no answer of its own.
}

func (c *connection) prepare(text string) error {
	all, limits := &c.prepared, c.server.config.Limits
	if most := preparedPackets * limits.PacketBytes; len(all.byID) >= limits.Prepared || all.textBytes+len(text) > most {
		return refusal(wire.ER_MAX_PREPARED_STMT_COUNT_REACHED,
			"a connection may keep %d prepared statements, of %d bytes in all; close some", limits.Prepared, most)
	}
	statement, err := c.server.config.Warehouse.Prepare(c.ctx, text)
	if err != nil {
		return notParsed(err)
	} else if statement.Parameters() > math.MaxUint16 {
		return refusal(wire.ER_PS_MANY_PARAM, "a prepared statement may have %d parameters", math.MaxUint16)
	}
	fields, err := c.session.Fields(c.ctx, statement)
	if err != nil && (statement.Parameters() == 0 || errors.Is(err, catalog.ErrMissing)) {
		return err // Otherwise the arguments may set it right.
	} else if len(fields) > math.MaxUint16 {
		return refusal(wire.ER_TOO_MANY_FIELDS, "a prepared statement may have %d columns", math.MaxUint16)
	}
	data := binary.LittleEndian.AppendUint32(c.begin(wire.OK_HEADER), all.add(&prepared{statement: statement, textBytes: len(text)}))
	data = binary.LittleEndian.AppendUint16(data, uint16(len(fields)))
	c.send(append(binary.LittleEndian.AppendUint16(data, uint16(statement.Parameters())), 0, 0, 0))
	parameters := make([]types.Field, statement.Parameters())
	for i := range parameters {
		parameters[i] = types.Field{Name: "?", Type: types.Type{Kind: types.Varchar, Length: math.MaxUint16}}
	}
	c.sendColumns(parameters)
	c.sendColumns(fields)
	return nil
}

// execute opens no cursor, even if asked: clients then read the rows as they come.
func (c *connection) execute(m *message) error {
	p, err := c.prepared.find(m)
	if err != nil {
		return err
	}
	defer c.prepared.dropLongData(p)
	if p.failure != nil {
		return p.failure
	}
	const flagsAndCount = 5
	m.take(flagsAndCount)
	arguments, err := p.arguments(m)
	if err != nil {
		return err
	}
	return c.run(p.statement, arguments, binaryRows, false)
}

func (all *preparedStatements) add(p *prepared) uint32 {
	if all.byID == nil {
		all.byID = map[uint32]*prepared{}
	}
	for all.lastID++; all.lastID == 0 || all.byID[all.lastID] != nil; {
		all.lastID++
	}
	all.byID[all.lastID], all.textBytes = p, all.textBytes+p.textBytes
	return all.lastID
}

func (all *preparedStatements) find(m *message) (*prepared, error) {
	id := uint32(m.integer(4))
	if p := all.byID[id]; p != nil {
		return p, nil
	}
	return nil, refusal(wire.ER_UNKNOWN_STMT_HANDLER, "no prepared statement has the id %d", id)
}

func (all *preparedStatements) close(m *message) {
	id := uint32(m.integer(4))
	if p := all.byID[id]; p != nil {
		all.dropLongData(p)
		all.textBytes -= p.textBytes
		delete(all.byID, id)
	}
}

func (all *preparedStatements) closeAll() { *all = preparedStatements{lastID: all.lastID} }

// addLongData keeps at most limit bytes for all statements together.
func (all *preparedStatements) addLongData(m *message, limit int) {
	p, _ := all.find(m)
	switch parameter := int(m.integer(2)); {
	case p == nil || p.failure != nil:
	case m.short || parameter >= p.statement.Parameters():
		p.failure = refusal(wire.ER_WRONG_ARGUMENTS, "data was sent for a parameter that the statement lacks")
	case all.longBytes+len(m.rest) > limit:
		all.dropLongData(p)
		p.failure = refusal(wire.ER_WRONG_ARGUMENTS, "the arguments are larger than max_allowed_packet, %d bytes", limit)
	default:
		if p.long == nil {
			p.long = map[int][]byte{}
		}
		p.long[parameter], all.longBytes = append(p.long[parameter], m.rest...), all.longBytes+len(m.rest)
	}
}

func (all *preparedStatements) dropLongData(p *prepared) {
	for _, data := range p.long {
		all.longBytes -= len(data)
	}
	p.long, p.failure = nil, nil
}

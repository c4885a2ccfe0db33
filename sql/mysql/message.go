package mysql

import (
	"bytes"
	"encoding/binary"

	wire "github.com/go-mysql-org/go-mysql/mysql"
)

// message reads a client's packet. Past the end it gives zeros, and is marked as short.
type message struct {
	rest  []byte
	short bool
}

func (m *message) take(n uint64) []byte {
	if n > uint64(len(m.rest)) {
		m.rest, m.short = nil, true
		return nil
	}
	taken := m.rest[:n]
	m.rest = m.rest[n:]
	return taken
}

func (m *message) integer(bytes uint64) uint64 { return wire.FixedLengthInt(m.take(bytes)) }

// counted reads bytes that follow their length.
func (m *message) counted() []byte {
	n := m.integer(1)
	switch n {
	case 0xfc:
		n = m.integer(2)
	case 0xfd:
		n = m.integer(3)
	case 0xfe:
		n = m.integer(8)
	}
	return m.take(n)
}

// terminated reads text up to a NUL, or to the end.
func (m *message) terminated() string {
	text, rest, _ := bytes.Cut(m.rest, []byte{0})
	m.rest = rest
	return string(text)
}

func (m *message) err() error {
	if m.short {
		return refusal(wire.ER_MALFORMED_PACKET, "a packet ends too early")
	}
	return nil
}

// headerBytes is the room that go-mysql needs before a packet.
const headerBytes = 4

func (c *connection) begin(first ...byte) []byte {
	return append(append(c.scratch[:0], 0, 0, 0, 0), first...)
}

// send has no error: a write that fails drops the connection, and so ends its context.
func (c *connection) send(data []byte) {
	if _ = c.packets.WritePacket(data); cap(data) <= readBytes {
		c.scratch = data
	}
}

// outcome is what the packet that ends an answer says.
type outcome struct {
	affected int64
	warnings int
	more     bool // Another statement's answer follows.
}

func (c *connection) appendStatus(data []byte, o outcome) []byte {
	var status uint16
	if c.session == nil || c.session.Autocommit() {
		status |= wire.SERVER_STATUS_AUTOCOMMIT
	}
	if c.session != nil && c.session.InTransaction() {
		status |= wire.SERVER_STATUS_IN_TRANS
	}
	if o.more {
		status |= wire.SERVER_MORE_RESULTS_EXISTS
	}
	return binary.LittleEndian.AppendUint16(data, status)
}

func (c *connection) sendOK(o outcome) {
	const lastInsertID = 0
	data := append(wire.AppendLengthEncodedInteger(c.begin(wire.OK_HEADER), uint64(o.affected)), lastInsertID)
	c.send(binary.LittleEndian.AppendUint16(c.appendStatus(data, o), uint16(o.warnings)))
}

func (c *connection) sendEOF(o outcome) {
	c.send(c.appendStatus(binary.LittleEndian.AppendUint16(c.begin(wire.EOF_HEADER), uint16(o.warnings)), o))
}

func (c *connection) sendError(err error) {
	known := wire.NewError(codeOf(err), err.Error())
	data := append(binary.LittleEndian.AppendUint16(c.begin(wire.ERR_HEADER), known.Code), '#')
	c.send(append(append(data, known.State...), known.Message...))
}

package mysql

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	wire "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/packet"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/sql"
)

const (
	readBytes = 4 << 10
	// lingerTime is how long a client may go on sending a packet that is too large, so that it gets to read the error.
	lingerTime = time.Second
)

// connection belongs to one goroutine, except for drop.
type connection struct {
	server  *Server
	socket  *socket
	packets *packet.Conn
	ctx     context.Context
	cancel  func()

	id           int64
	capabilities uint32
	session      *sql.Session
	prepared     preparedStatements
	scratch      []byte
}

func newConnection(s *Server, accepted net.Conn) *connection {
	c := &connection{server: s}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.socket = &socket{Conn: accepted, patience: s.config.DeliveryTime, gone: c.drop}
	c.packets = packet.NewTLSConn(c.socket) // It reads nothing ahead, which might be the start of TLS.
	return c
}

// drop cancels the running statement and closes the socket.
func (c *connection) drop() {
	c.cancel()
	_ = c.socket.Close()
}

func (c *connection) turnAway() {
	defer c.drop()
	if !c.server.draining.Load() {
		c.sendError(refusal(wire.ER_CON_COUNT_ERROR, "too many connections; the limit is %d", c.server.config.Connections))
	}
}

func (c *connection) serve() {
	var bug error
	defer func() {
		if c.session != nil {
			c.session.Close()
		}
		if bug != nil {
			c.server.log.Error("a MySQL connection failed", "error", bug)
		}
	}()
	defer fault.Recover(&bug)
	if c.allowReading(c.server.config.LoginTime) && c.admitted(c.greet()) {
		c.packets.MaxAllowedPacket = c.server.config.PacketBytes
		c.packets.EnableReadBuffering(readBytes)
		c.packets.EnableWriteBuffering(writeBytes)
		for c.allowReading(c.server.config.IdleTime) && c.next() {
		}
	}
}

// allowReading sets the deadline first, so that a Shutdown is either seen here or interrupts the read.
func (c *connection) allowReading(limit time.Duration) bool {
	return c.socket.SetReadDeadline(time.Now().Add(limit)) == nil && !c.server.draining.Load()
}

// next answers one command, and reports whether the connection goes on.
func (c *connection) next() bool {
	c.packets.ResetSequence()
	command, err := c.read()
	switch {
	case errors.Is(err, packet.ErrPacketTooLarge):
		c.linger()
		return false
	case err != nil, len(command) == 0, command[0] == wire.COM_QUIT:
		return false
	case command[0] == wire.COM_CHANGE_USER:
		return c.allowReading(c.server.config.LoginTime) && c.admitted(c.changeUser(&message{rest: command[1:]})) && c.packets.Flush() == nil
	}
	c.socket.watch()
	defer c.socket.unwatch()
	if err := c.answer(command[0], command[1:]); err != nil {
		c.sendError(err)
	}
	return c.packets.Flush() == nil && c.ctx.Err() == nil
}

func (c *connection) read() ([]byte, error) {
	data, err := c.packets.ReadPacket()
	if errors.Is(err, packet.ErrPacketTooLarge) {
		c.sendError(refusal(wire.ER_NET_PACKET_TOO_LARGE, "a packet is larger than max_allowed_packet, %d bytes", c.packets.MaxAllowedPacket))
	}
	return data, err
}

func (c *connection) linger() {
	if c.packets.Flush() == nil && c.allowReading(lingerTime) {
		_, _ = io.Copy(io.Discard, c.socket)
	}
}

// answer leaves it to the caller to send the error.
func (c *connection) answer(command byte, data []byte) (err error) {
	defer fault.Recover(&err)
	switch m := (&message{rest: data}); command {
	case wire.COM_QUERY:
		return c.query(string(data))
	case wire.COM_STMT_PREPARE:
		return c.prepare(string(data))
	case wire.COM_STMT_EXECUTE:
		return c.execute(m)
	case wire.COM_STMT_SEND_LONG_DATA:
		c.prepared.addLongData(m, c.server.config.PacketBytes)
		return nil
	case wire.COM_STMT_CLOSE:
		c.prepared.close(m)
		return nil
	case wire.COM_FIELD_LIST:
		return c.listFields(m.terminated())
	case wire.COM_SET_OPTION:
		if c.capabilities &^= wire.CLIENT_MULTI_STATEMENTS; m.integer(2) == wire.MYSQL_OPTION_MULTI_STATEMENTS_ON {
			c.capabilities |= wire.CLIENT_MULTI_STATEMENTS
		}
		c.sendEOF(outcome{})
		return nil
	case wire.COM_STATISTICS:
		c.send(fmt.Appendf(c.begin(), "Threads: %d", len(c.session.Processes())))
		return nil
	default:
		if err = c.act(command, m); err == nil {
			c.sendOK(outcome{})
		}
		return err
	}
}

// act carries out a command whose answer is a plain OK.
func (c *connection) act(command byte, m *message) error {
	switch command {
	case wire.COM_PING:
		return nil
	case wire.COM_INIT_DB:
		return c.session.Use(c.ctx, string(m.rest))
	case wire.COM_PROCESS_KILL:
		return c.session.Kill(int64(m.integer(4)), true)
	case wire.COM_RESET_CONNECTION:
		c.prepared.closeAll()
		return c.session.Reset()
	case wire.COM_STMT_RESET:
		p, err := c.prepared.find(m)
		if err == nil {
			c.prepared.dropLongData(p)
		}
		return err
	default:
		return refusal(wire.ER_UNKNOWN_COM_ERROR, "the command %d of MySQL's protocol is not supported", command)
	}
}

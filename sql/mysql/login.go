package mysql

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"net"
	"strconv"
	"time"

	wire "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/serving"
)

const (
	// offered lacks CLIENT_LOCAL_FILES: no file is ever asked of a client.
	offered = wire.CLIENT_LONG_PASSWORD | wire.CLIENT_FOUND_ROWS | wire.CLIENT_LONG_FLAG | wire.CLIENT_CONNECT_WITH_DB |
		wire.CLIENT_PROTOCOL_41 | wire.CLIENT_INTERACTIVE | wire.CLIENT_TRANSACTIONS | wire.CLIENT_SECURE_CONNECTION |
		wire.CLIENT_MULTI_STATEMENTS | wire.CLIENT_MULTI_RESULTS | wire.CLIENT_PS_MULTI_RESULTS | wire.CLIENT_PLUGIN_AUTH |
		wire.CLIENT_CONNECT_ATTRS | wire.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA
	required = wire.CLIENT_PROTOCOL_41 | wire.CLIENT_SECURE_CONNECTION

	protocolVersion  = 10
	saltBytes        = 20
	loginPacketBytes = 64 << 10
	// fixedBytes start a client's first packet. They are all of it if it asks for TLS.
	fixedBytes = 32
)

// claim is what a client says of itself.
type claim struct {
	user, database, method string
	salt, proof            []byte // Without a salt, the proof is yet to be asked for.
}

func newSalt() []byte { return []byte(rand.Text()[:saltBytes]) }

// greet logs a new client in.
func (c *connection) greet() error {
	c.id = c.server.config.Warehouse.ReserveID()
	c.packets.MaxAllowedPacket = min(loginPacketBytes, c.server.config.PacketBytes)
	who := claim{salt: newSalt(), method: wire.AUTH_NATIVE_PASSWORD}
	c.sendGreeting(who.salt)
	data, err := c.readSecurely()
	if err != nil {
		return err
	}
	m := &message{rest: data}
	if c.capabilities = uint32(m.integer(4)) & offered; c.capabilities&required != required {
		return refusal(wire.ER_NOT_SUPPORTED_AUTH_MODE, "the client must speak the protocol of MySQL 4.1 or later")
	}
	m.take(fixedBytes - 4)
	if who.user = m.terminated(); c.capabilities&wire.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA != 0 {
		who.proof = m.counted()
	} else {
		who.proof = m.take(m.integer(1))
	}
	if c.capabilities&wire.CLIENT_CONNECT_WITH_DB != 0 {
		who.database = m.terminated()
	}
	if c.capabilities&wire.CLIENT_PLUGIN_AUTH != 0 {
		who.method = m.terminated()
	}
	if err := m.err(); err != nil {
		return err
	}
	return c.logIn(who)
}

func (c *connection) sendGreeting(salt []byte) {
	capabilities := offered
	if c.server.config.TLS != nil {
		capabilities |= wire.CLIENT_SSL
	}
	data := append(c.begin(protocolVersion), function.Version+"\x00"...)
	data = append(append(binary.LittleEndian.AppendUint32(data, uint32(c.id)), salt[:8]...), 0)
	data = c.appendStatus(append(binary.LittleEndian.AppendUint16(data, uint16(capabilities)), textCollation), outcome{})
	data = append(binary.LittleEndian.AppendUint16(data, uint16(capabilities>>16)), saltBytes+1)
	data = append(append(data, make([]byte, 10)...), salt[8:]...)
	c.send(append(data, "\x00"+wire.AUTH_NATIVE_PASSWORD+"\x00"...))
}

// readSecurely reads the client's first packet, over TLS if the server has it.
func (c *connection) readSecurely() ([]byte, error) {
	data, err := c.read()
	switch wantsTLS, config := len(data) == fixedBytes, c.server.config.TLS; {
	case err != nil, config == nil && !wantsTLS:
		return data, err
	case config == nil:
		return nil, refusal(wire.ER_HANDSHAKE_ERROR, "this server has no TLS")
	case !wantsTLS:
		return nil, refusal(secureTransportRequired, "this server takes only connections with TLS")
	default:
		c.packets.Conn = tls.Server(c.socket, config)
		return c.read()
	}
}

func (c *connection) changeUser(m *message) error {
	who := claim{user: m.terminated()}
	m.take(m.integer(1))
	who.database = m.terminated()
	m.take(2) // The collation.
	who.method = m.terminated()
	c.prepared.closeAll()
	ended := c.session.Reset()
	if c.session.Close(); ended != nil {
		return ended
	}
	return c.logIn(who)
}

func (c *connection) logIn(who claim) error {
	login, err := c.authenticate(who)
	if err != nil {
		return err
	}
	limits := c.server.config.Limits
	seconds := func(d time.Duration) string { return strconv.Itoa(max(int(d.Seconds()), 1)) }
	client := login.Client(c.socket.RemoteAddr().String())
	client.ID, client.Disconnect, client.MySQL = c.id, c.drop, true
	client.Limits = map[string]string{
		"max_allowed_packet": strconv.Itoa(limits.PacketBytes), "max_connections": strconv.Itoa(limits.Connections),
		"max_prepared_stmt_count": strconv.Itoa(limits.Prepared), "net_write_timeout": seconds(limits.DeliveryTime),
		"wait_timeout": seconds(limits.IdleTime), "interactive_timeout": seconds(limits.IdleTime),
	}
	c.socket.watch()
	defer c.socket.unwatch()
	c.session, err = c.server.config.Warehouse.Connect(c.ctx, client, who.database)
	return err
}

// authenticate takes the same steps whether or not the user exists.
func (c *connection) authenticate(who claim) (_ serving.Login, err error) {
	prove := wire.CalcCachingSha2Password
	if who.method != wire.AUTH_NATIVE_PASSWORD {
		who.salt = nil
	}
	if who.method != wire.AUTH_CACHING_SHA2_PASSWORD {
		who.method, prove = wire.AUTH_NATIVE_PASSWORD, wire.CalcNativePassword
	}
	if who.salt == nil {
		who.salt = newSalt()
		c.send(append(c.begin(wire.EOF_HEADER), who.method+"\x00"+string(who.salt)+"\x00"...))
		if who.proof, err = c.read(); err != nil {
			return serving.Login{}, err
		}
	}
	for _, login := range c.server.config.Logins {
		proven := subtle.ConstantTimeCompare(prove(who.salt, []byte(login.Password)), who.proof) == 1
		if proven && login.User == who.user && login.Password != "" {
			if who.method == wire.AUTH_CACHING_SHA2_PASSWORD {
				c.send(c.begin(wire.MORE_DATE_HEADER, wire.CACHE_SHA2_FAST_AUTH))
			}
			return login, nil
		}
	}
	host, _, _ := net.SplitHostPort(c.socket.RemoteAddr().String())
	c.server.log.Warn("a MySQL login was refused", "host", host) // The user's name may be a mistyped password.
	return serving.Login{}, refusal(wire.ER_ACCESS_DENIED_ERROR, "Access denied for user '%.64s'@'%s'", who.user, host)
}

// admitted tells the client how its login went.
func (c *connection) admitted(err error) bool {
	if err == nil {
		c.sendOK(outcome{})
	} else if !errors.Is(err, wire.ErrBadConn) {
		c.sendError(err)
		_ = c.packets.Flush()
	}
	return err == nil
}

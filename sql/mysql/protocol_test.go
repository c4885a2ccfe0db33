package mysql_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	wire "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/packet"

	"github.com/tarnlake/tarn/sql/serving/servingtest"
)

const native, sha2 = wire.AUTH_NATIVE_PASSWORD, wire.AUTH_CACHING_SHA2_PASSWORD

// raw sends what go-sql-driver does not.
type raw struct {
	*packet.Conn
	t        *testing.T
	greeting []byte // From the connection's id on.
}

func dial(t *testing.T, address string) raw {
	c := raw{Conn: packet.NewTLSConn(must(new(net.Dialer).DialContext(t.Context(), "tcp", address))), t: t}
	t.Cleanup(func() { _ = c.Close() })
	c.greeting = must(c.ReadPacket())[len("\n5.7.99\x00"):]
	return c
}

func (c raw) send(data []byte) { must(0, c.WritePacket(append(make([]byte, 4), data...))) }

func (c raw) command(code byte, data string) {
	c.ResetSequence()
	c.send(append([]byte{code}, data...))
}

func (c raw) logIn(method string) raw {
	first := binary.LittleEndian.AppendUint32(nil, wire.CLIENT_PROTOCOL_41|wire.CLIENT_SECURE_CONNECTION|wire.CLIENT_PLUGIN_AUTH)
	proof := wire.CalcNativePassword(slices.Concat(c.greeting[4:12], c.greeting[31:43]), []byte(servingtest.RootPassword))
	c.send(slices.Concat(first, make([]byte, 28), []byte("root\x00\x14"), proof, []byte(method+"\x00")))
	if method == sha2 {
		c.send(wire.CalcCachingSha2Password(must(c.ReadPacket())[len(sha2)+2:][:20], []byte(servingtest.RootPassword)))
		c.expect("\x01\x03")
	}
	c.expect("\x00")
	return c
}

func (c raw) expect(start string) {
	c.t.Helper()
	if got := string(must(c.ReadPacket())); !strings.HasPrefix(got, start) {
		c.t.Fatalf("got the packet %q, want %q", got, start)
	}
}

func (c raw) expectError(code uint16) {
	c.t.Helper()
	c.expect(string(binary.LittleEndian.AppendUint16([]byte{wire.ERR_HEADER}, code)))
}

// block reads packets up to an EOF.
func (c raw) block() (packets []string) {
	for data := must(c.ReadPacket()); data[0] != wire.EOF_HEADER; data = must(c.ReadPacket()) {
		if packets = append(packets, string(data)); data[0] == wire.ERR_HEADER {
			c.t.Fatalf("%q", data)
		}
	}
	return packets
}

func (c raw) expectRow(want string) {
	c.t.Helper()
	if c.block(); !slices.Equal(c.block(), []string{want}) {
		c.t.Errorf("the row is not %q", want)
	}
}

func TestCommands(t *testing.T) {
	t.Parallel()
	c := dial(t, start(t, servingtest.Config(t))).logIn(sha2)
	c.command(wire.COM_QUERY, "SELECT connection_id()")
	c.expectRow(fmt.Sprint("\x01", c.greeting[0]))
	c.command(wire.COM_INIT_DB, "paimon.d")
	c.expect("\x00")
	c.command(wire.COM_FIELD_LIST, "visits\x00")
	if fields := c.block(); len(fields) != 2 || !strings.Contains(fields[1], "\x04hits") {
		t.Errorf("the fields are %q", fields)
	}
	c.command(wire.COM_QUERY, "SET autocommit = 0")
	c.expect("\x00\x00\x00\x00")
	c.command(wire.COM_RESET_CONNECTION, "")
	c.expect("\x00\x00\x00\x02") // Autocommit is on again.
	c.command(wire.COM_SET_OPTION, "\x00\x00")
	c.expect("\xfe")
	c.command(wire.COM_QUERY, "COMMIT; COMMIT")
	c.expect("\x00\x00\x00\x0a")
	c.expect("\x00\x00\x00\x02")
	c.command(wire.COM_BINLOG_DUMP, "")
	c.expectError(1047)
}

func TestBinaryArguments(t *testing.T) {
	t.Parallel()
	c := dial(t, start(t, javas(t))).logIn(native)
	c.command(wire.COM_STMT_PREPARE, "SELECT CAST(? AS STRING)")
	c.block()
	c.block()
	const execute = "\x01\x00\x00\x00\x00\x01\x00\x00\x00\x00"
	for _, k := range [][2]string{
		{"\x01\x01\x00\xff", "-1"}, {"\x00\xfe", "-2"}, {"\x01\x01\x80\xff", "255"}, {"\x01\x02\x00\x00\x80", "-32768"},
		{"\x01\x09\x00\xfe\xff\xff\xff", "-2"}, {"\x01\x04\x00\x00\x00\xc0\x3f", "1.5"}, {"\x01\xf6\x00\x051.250", "1.250"},
		{"\x01\x0a\x00\x04\xe8\x07\x02\x1d", "2024-02-29"}, {"\x01\x0c\x00\x04\xe8\x07\x02\x1d", "2024-02-29 00:00:00"},
		{"\x01\x07\x00\x0b\xe8\x07\x02\x1d\x01\x02\x03\x0a\x00\x00\x00", "2024-02-29 01:02:03.00001"},
		{"\x01\x0b\x00\x00", "00:00:00"}, {"\x01\x0b\x00\x08\x00\x00\x00\x00\x00\x17\x3b\x3a", "23:59:58"}, {"\x01\xf5\x00\x02{}", "{}"},
	} {
		c.command(wire.COM_STMT_EXECUTE, execute+k[0])
		c.expectRow("\x00\x00" + string(rune(len(k[1]))) + k[1])
	}
	c.command(wire.COM_STMT_EXECUTE, execute+"\x01\x08\x00\x01")
	c.expectError(1835)

	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		damaged := []byte(execute + "\x01")[:random.IntN(len(execute)+2)]
		for range random.IntN(14) {
			damaged = append(damaged, []byte{0, 1, 7, 10, 11, 12, 0xf6, 0xfc, 0xfe, 0xff}[random.IntN(10)])
		}
		c.command(wire.COM_STMT_EXECUTE, string(damaged))
		if answer := must(c.ReadPacket()); answer[0] != wire.ERR_HEADER {
			c.block()
			c.block()
		} else if strings.Contains(string(answer), "runtime error") {
			t.Fatalf("%q gave %q", damaged, answer)
		}
	}
}

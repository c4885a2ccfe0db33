//go:build external

package mysql_test

import (
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/sql/mysql"
	"github.com/tarnlake/tarn/sql/serving/servingtest"
)

const clients = "../../testdata/clients/"

func TestExternalSQLAlchemy(t *testing.T) {
	t.Parallel()
	servingtest.RunClient(t, servingtest.Start(t, mysql.New(servingtest.Config(t))), "python3", clients+"alchemy.py")
}

func TestExternalConnectorJ(t *testing.T) {
	t.Parallel()
	servingtest.RunClient(t, servingtest.Start(t, mysql.New(servingtest.Config(t))), clients+"connector-j")
}

func TestExternalMariaDBClient(t *testing.T) {
	t.Parallel()
	host, port, _ := net.SplitHostPort(servingtest.Start(t, mysql.New(servingtest.Config(t))))
	mariadb := func(input string, flags ...string) string {
		flags = append([]string{
			"--no-defaults", "--protocol=tcp", "-h", host, "-P", port, "-u", "root", "-p" + servingtest.RootPassword,
			"--default-character-set=utf8mb4", "--batch", "--raw", "--skip-column-names", "--binary-as-hex",
		}, flags...)
		cmd := exec.CommandContext(t.Context(), "mariadb", flags...)
		cmd.Stdin = strings.NewReader(input)
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	row := strings.NewReplacer("|", "\t", "\x00\xff", "0x00FF", "'\x00\\\xfe", "0x27005CFE").Replace(everyText)
	for _, c := range [][3]string{
		{"SHOW DATABASES; USE paimon.d; SHOW FULL TABLES", "", "d\ninformation_schema\nevery\tBASE TABLE\nnames\tVIEW\nvisits\tBASE TABLE\n"},
		{"DESC visits", "--database=paimon.d", "k\tint\tNO\tPRI\tNULL\t\nhits\tbigint\tYES\t\t0\t\n"},
		{"SET time_zone = '+01:00'; SELECT * FROM d.every WHERE id = 1", "", row + "\n"},
		{"SET @v = 'é湖🙂'; PREPARE s FROM 'SELECT c FROM d.every WHERE v = ? AND id = ?'; EXECUTE s USING @v, 1", "", "abc\n"},
		{"status", "--database=d", "5.7.99 Tarn"},
		{"SELECT 1", "-pwrong", "ERROR 1045 (28000)"},
		{"SELECT * FROM d.nothing", "", "ERROR 1146 (42S02)"},
		{"LOAD DATA LOCAL INFILE 'rows.csv' INTO TABLE d.visits", "--local-infile", "ERROR 1235"},
	} {
		if got := mariadb(c[0], strings.Fields(c[1])...); !strings.Contains(got, c[2]) {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}

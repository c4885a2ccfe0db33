package sql_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestViews(t *testing.T) {
	t.Parallel()
	table := newTable(t, "k INT NOT NULL; v STRING", "k", "", "bucket=1")
	session := table.session()
	expect(t, session, `INSERT INTO t VALUES (1, 'a'), (2, 'b');
		CREATE VIEW everything AS SELECT * FROM t;
		CREATE VIEW odd (id COMMENT 'it''s odd', name) COMMENT 'some' AS SELECT k, upper(v) FROM everything WHERE k % 2 = 1;
		CREATE VIEW IF NOT EXISTS odd AS SELECT 1;
		ALTER TABLE t ADD COLUMN w INT; INSERT INTO t VALUES (3, 'c', 0);
		CREATE DATABASE other; USE other;
		SELECT * FROM paimon.db.odd JOIN db.everything ON id = k ORDER BY id`, "id,name,k,v\n1,A,1,a\n3,C,3,c\n")
	session = table.session()
	expect(t, session, "SHOW TABLES; SHOW VIEWS LIKE 'o%'", "Tables_in_db\neverything\nodd\nt\nViews_in_db\nodd\n")
	expect(t, session, "DESC odd", "Field,Type,Null,Key,Extra,Comment\nid,INT,Yes,false,\"\",\"\"\nname,STRING,Yes,false,\"\",\"\"\n")
	expect(t, session, "SHOW CREATE TABLE everything", "View,Create View\neverything,CREATE VIEW `everything` AS SELECT * FROM t\n")
	for script, want := range map[string]string{
		"CREATE VIEW t AS SELECT 1":                    `the table "t" already exists`,
		"CREATE OR REPLACE VIEW t AS SELECT 1":         `the table "t" already exists`,
		"CREATE VIEW odd AS SELECT 1":                  `the view "odd" already exists`,
		"CREATE TABLE odd (a INT)":                     `the view "odd" already exists`,
		"ALTER TABLE t RENAME TO odd":                  `the view "odd" already exists`,
		"ALTER VIEW od AS SELECT 1":                    `did you mean "odd"`,
		"ALTER VIEW everything AS SELECT * FROM odd":   "cannot read itself",
		"CREATE VIEW twice AS SELECT k, v AS K FROM t": `two columns named "K"`,
		"CREATE VIEW few (a) AS SELECT k, v FROM t":    "names 1 columns, but its query has 2",
		"CREATE VIEW `../up` AS SELECT 1":              "not a valid view name",
		"CREATE VIEW broken AS SELECT nothing FROM t":  "nothing",
		"SELECT * FROM odd FOR VERSION AS OF 1":        "is a view",
		"SELECT * FROM hive.db.odd":                    "hive",
		"DROP VIEW hive.db.odd":                        `the catalog "hive" does not exist`,
		"DROP VIEW t":                                  "use DROP TABLE",
		"DROP TABLE odd":                               "is a view",
		"DROP TABLE IF EXISTS odd":                     "is a view",
		"INSERT INTO odd VALUES (5, 'e')":              "is a view",
	} {
		expectError(t, session, script, want)
	}
	expect(t, session, "CREATE OR REPLACE VIEW everything AS SELECT k + 2 AS k, v FROM t; SELECT id FROM odd ORDER BY 1", "id\n3\n5\n")
	expect(t, session, "DROP VIEW everything; DROP VIEW IF EXISTS everything", "")
	expectError(t, session, "SELECT * FROM odd", `"everything" does not exist`)
}

func TestStoredViewsOpen(t *testing.T) {
	t.Parallel()
	table := newTable(t, "k INT", "", "", "")
	for name, text := range map[string]string{
		"first":   `{"version": 1, "query": "SELECT count(*) AS c FROM t", "database": "db", "selected": ["c"], "columns": [{"name": "n"}]}`,
		"later":   `{"version": 2}`,
		"damaged": `{"vers`,
	} {
		if err := os.WriteFile(filepath.Join(string(table), "db.db", name+".tarn-view"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	session := table.session()
	expect(t, session, "SELECT * FROM first", "n\n0\n")
	expectError(t, session, "SELECT * FROM later", "version 2")
	expectError(t, session, "SELECT * FROM damaged", "damaged.tarn-view: the view cannot be read")
	expect(t, session, "DROP VIEW damaged", "")
}

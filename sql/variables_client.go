package sql

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/infoschema"
)

// clientVariable is one of MySQL's, which drivers read and set. docs/mysql.md says which have an effect.
type clientVariable struct {
	initial string
	takes   string
	// parse returns the value to keep. It is nil for a variable that cannot be set.
	parse func(text string) (string, bool)
}

var clientVariables = sync.OnceValue(func() map[string]clientVariable {
	constant := func(value string) clientVariable { return clientVariable{initial: value, takes: "no other value"} }
	zone, _ := time.Now().Zone()
	characters := oneOf(infoschema.CharacterSet, "utf8", "utf8mb3", "binary", "NULL")
	collation := clientVariable{infoschema.Collation, "a collation of UTF-8", func(text string) (string, bool) {
		return infoschema.Collation, strings.HasPrefix(strings.ToLower(text), "utf8")
	}}
	return map[string]clientVariable{
		"autocommit": flag("1"), "transaction_read_only": flag("0"),
		"sql_select_limit": whole(math.MaxInt64), "max_execution_time": whole(0),
		"sql_mode":              {"ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES", "modes that do not change how text is parsed", parseModes},
		"transaction_isolation": oneOf("READ-COMMITTED", "READ-UNCOMMITTED", "REPEATABLE-READ", "SERIALIZABLE"),

		"character_set_client": characters, "character_set_connection": characters, "character_set_results": characters,
		"character_set_server": constant(infoschema.CharacterSet), "character_set_database": constant(infoschema.CharacterSet),
		"character_set_system": constant(infoschema.CharacterSet), "collation_connection": collation,
		"collation_server": constant(infoschema.Collation), "collation_database": constant(infoschema.Collation),

		"max_allowed_packet": whole(16 << 20), "wait_timeout": whole(28800), "interactive_timeout": whole(28800),
		"net_write_timeout": whole(60), "net_read_timeout": whole(30), "net_buffer_length": whole(16384),
		"max_connections": constant("0"), "max_prepared_stmt_count": constant("0"), "auto_increment_increment": whole(1),
		"foreign_key_checks": flag("1"), "unique_checks": flag("1"), "sql_auto_is_null": flag("0"), "sql_safe_updates": constant("0"),
		"sql_quote_show_create": flag("1"), "sql_notes": flag("1"), "sql_warnings": flag("0"),

		"version": constant(function.Version), "version_comment": constant("Tarn"), "license": constant("Apache-2.0"),
		"protocol_version": constant("10"), "system_time_zone": constant(zone), "default_storage_engine": constant("Paimon"),
		"lower_case_table_names": constant("0"), "div_precision_increment": constant("4"), "init_connect": constant(""),
		"performance_schema": constant("0"), "local_infile": constant("0"), "have_query_cache": constant("NO"),
		"query_cache_size": constant("0"), "query_cache_type": constant("OFF"), "read_only": constant("0"),
	}
})

// olderNames are those that drivers use with MySQL before 5.7.20.
var olderNames = map[string]string{"tx_isolation": "transaction_isolation", "tx_read_only": "transaction_read_only"}

func flag(initial string) clientVariable {
	return clientVariable{initial, "true or false", func(text string) (string, bool) {
		var on bool
		valid := enables(&on).set(text)
		return choose(on, "1", "0"), valid
	}}
}

func whole(initial int64) clientVariable {
	return clientVariable{strconv.FormatInt(initial, 10), "a whole number from 0", func(text string) (string, bool) {
		n, err := strconv.ParseUint(text, 10, 64)
		return strconv.FormatUint(min(n, math.MaxInt64), 10), err == nil
	}}
}

func oneOf(words ...string) clientVariable {
	return clientVariable{words[0], "one of " + strings.Join(words, ", "), func(text string) (string, bool) {
		at := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, text) })
		return words[max(at, 0)], at >= 0
	}}
}

// parseModes refuses those under which a client would quote names or values in a way that the parser reads otherwise.
func parseModes(text string) (string, bool) {
	modes := strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return r == ',' || r == ' ' })
	refused := strings.Fields("ANSI ANSI_QUOTES NO_BACKSLASH_ESCAPES PIPES_AS_CONCAT HIGH_NOT_PRECEDENCE DB2 MAXDB MSSQL ORACLE POSTGRESQL")
	return strings.Join(modes, ","), !slices.ContainsFunc(modes, func(mode string) bool { return slices.Contains(refused, mode) })
}

func (values *variables) clientValue(name string) string {
	if values.client != nil {
		if value, set := (*values.client)[name]; set {
			return value
		}
	}
	return clientVariables()[name].initial
}

func (values *variables) clientNumber(name string) int64 {
	n, _ := parseInteger(values.clientValue(name))
	return n
}

// setClientValues copies the map, which results share.
func (values *variables) setClientValues(changes map[string]string) {
	changed := map[string]string{}
	if values.client != nil {
		maps.Copy(changed, *values.client)
	}
	maps.Copy(changed, changes)
	values.client = &changed
}

func findClientVariable(name string) (variable, bool) {
	key := name
	if newer, renamed := olderNames[name]; renamed {
		key = newer
	}
	v, found := clientVariables()[key]
	return variable{name, func(values *variables) setting {
		current := values.clientValue(key)
		s := setting{value: textLiteral(current), takes: v.takes, set: func(text string) bool {
			if v.parse == nil {
				return strings.EqualFold(text, current)
			}
			value, valid := v.parse(text)
			if valid {
				values.setClientValues(map[string]string{key: value})
			}
			return valid
		}}
		if _, isNumber := parseInteger(v.initial); isNumber {
			s.value = expr.Literal(types.IntValue(values.clientNumber(key)), types.Of(types.BigInt))
		}
		return s
	}}, found
}

// allVariables returns Doris's and MySQL's, by name.
func allVariables() (all []variable) {
	names := slices.AppendSeq(slices.AppendSeq(variableNames(), maps.Keys(clientVariables())), maps.Keys(olderNames))
	slices.Sort(names)
	for _, name := range names {
		v, _ := findVariable(name)
		all = append(all, v)
	}
	return all
}

func (values variables) rows() (rows []infoschema.Row) {
	for _, v := range allVariables() {
		rows = append(rows, infoschema.Row{v.name, v.text(values)})
	}
	return rows
}

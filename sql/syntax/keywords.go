package syntax

import (
	"slices"
	"strings"
)

// reserved words are names only in backticks or after a dot.
var reserved = strings.Fields(`ALL AND AS ASC BETWEEN BY CASE CROSS DESC DISTINCT DIV ELSE EXCEPT EXISTS FALSE FOR FROM FULL
	GROUP HAVING IN INNER INTERSECT INTERVAL INTO IS JOIN LEFT LIKE LIMIT NATURAL NOT NULL ON OR ORDER OUTER REGEXP RIGHT
	RLIKE SELECT THEN TRUE UNION USING WHEN WHERE WITH XOR`)

// unreserved words have a meaning in some places and are names in all others.
var unreserved = strings.Fields(`DELETE INSERT OVERWRITE TRUNCATE UPDATE VALUES
	ANALYZE BOTH CALL CAST COLUMNS CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP DATABASES DATE DEFAULT
	DESCRIBE END ESCAPE EXPLAIN EXTRACT FIRST LAST LEADING MOD NULLS OF OFFSET SCHEMAS SESSION SET SHOW TABLES TIME TIMESTAMP
	TRAILING USE VARIABLES VERSION
	ANTI ANY CUBE CURRENT FOLLOWING FUNCTIONS GROUPING IGNORE LATERAL MINUS OVER PRECEDING QUALIFY RESPECT ROLLUP ROW ROWS
	SEMI SEPARATOR SETS SOME UNBOUNDED VIEW VIEWS WINDOW
	CATALOGS PROCESSLIST REFRESH ROLLBACK WARNINGS`)

// clauseWords start a clause after an expression or a table, so they are an alias only after AS.
var clauseWords = []string{"ANTI", "LATERAL", "MINUS", "OVER", "QUALIFY", "SEMI", "WINDOW"}

// Keywords returns the words of the grammar, in upper case and sorted.
func Keywords() []string {
	return slices.Sorted(slices.Values(slices.Concat(reserved, unreserved, strings.Fields(definitionWords))))
}

// IsReserved reports whether a word in upper case is a name only in backticks.
func IsReserved(word string) bool { return isReserved(word) }

func isReserved(key string) bool {
	_, found := slices.BinarySearch(reserved, key)
	return found
}

// unsupported names the feature that a token starts when it follows an expression or a table.
// Such a word is never taken for an alias without AS, which would change the meaning of what follows.
var unsupported = map[string]string{
	"ASOF": "ASOF JOIN", "STRAIGHT_JOIN": "STRAIGHT_JOIN",
	"TABLESAMPLE": "TABLESAMPLE", "PARTITION": "PARTITION in this place", "PIVOT": "PIVOT", "UNPIVOT": "UNPIVOT",
	"INTO": "SELECT INTO", "FETCH": "FETCH FIRST", "OFFSET": "OFFSET without LIMIT", "COLLATE": "COLLATE",
	"ILIKE": "ILIKE", "ISNULL": "ISNULL after a value", "NOTNULL": "NOTNULL after a value",
	"->": "the operator ->", "::": "a cast with ::", "=>": "a named argument",
	"<<": "the bit operator <<", ">>": "the bit operator >>",
}

// unsupportedStatements are the first words of statements that are refused.
var unsupportedStatements = strings.Fields(`ANALYZE COPY EXPORT GRANT LOAD MERGE RENAME REPLACE REVOKE UNSET`)

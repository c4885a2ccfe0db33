package sql_test

import "testing"

func TestSetTakesEachSpelling(t *testing.T) {
	for _, c := range [][3]string{
		{"batch_size", "2 * 8", "16"},
		{"BATCH_SIZE", "'7'", "7"},
		{"enable_pruning", "OFF", "false"},
		{"disable_colocate_plan", "1", "true"},
		{"exec_mem_limit", "'2GiB'", "2147483648"},
		{"exec_mem_limit", "'1.5 mb'", "1572864"},
		{"exec_mem_limit", "2G", "2147483648"},
		{"runtime_filter_mode", "off", "OFF"},
		{"runtime_filter_type", "5", `"IN,MIN_MAX"`},
		{"runtime_filter_type", "'min_max, BLOOM_FILTER'", `"BLOOM_FILTER,MIN_MAX"`},
		{"runtime_filter_type", "0", `""`},
		{"runtime_filter_wait_time_ms", "@@batch_size", "4096"},
		{"time_zone", "'+08:00'", "+08:00"},
		{"time_zone", "system", "SYSTEM"},
	} {
		expect(t, shop(), "SET "+c[0]+" = "+c[1]+"; SELECT @@"+c[0]+" AS v", "v\n"+c[2]+"\n")
	}
}

func TestABadSetChangesNothing(t *testing.T) {
	session := shop()
	for assignment, message := range map[string]string{
		"batch_sise = 1":                  `column 21: unknown variable "batch_sise"; did you mean "batch_size"?`,
		"batch_size = 0":                  "from 1 to 65536",
		"batch_size = 1.5":                `not "1.5"`,
		"batch_size = NULL":               `not "NULL"`,
		"enable_pruning = flase":          `did you mean "false"?`,
		"exec_mem_limit = '1 parsec'":     "takes a size",
		"exec_mem_limit = '9999999999TB'": "takes a size",
		"exec_mem_limit = 'GB'":           "takes a size",
		"runtime_filter_type = 16":        "sum of their bits",
		"runtime_filter_type = 'MINMAX'":  `did you mean "MIN_MAX"?`,
		"time_zone = 'Mars/Olympus'":      "Asia/Shanghai",
	} {
		expectError(t, session, "SET batch_size = 9, "+assignment, message)
	}
	expect(t, session, "SELECT @@batch_size AS v", "v\n4096\n")
}

func TestHintsLastOneStatement(t *testing.T) {
	session := shop()
	const instant = "CAST('2024-01-31 00:00:00Z' AS TIMESTAMP(0) WITH LOCAL TIME ZONE) AS t"
	expect(t, session, "SET time_zone = 'UTC'; SELECT /*+ SET_VAR(time_zone = '+08:00') */ "+instant+"; SELECT "+instant,
		"t\n2024-01-31 08:00:00\nt\n2024-01-31 00:00:00\n")
	expectError(t, session, "SELECT /*+ SET_VAR(enable_strict_cast = true) */ CAST('x' AS INT)", "x")
	expect(t, session, "SELECT CAST('x' AS INT) IS NULL AS v", "v\ntrue\n")
}

func TestShowVariables(t *testing.T) {
	const show, header = "SHOW VARIABLES LIKE 'BATCH%'", "Variable_name,Value,Default_Value,Changed\n"
	session := shop()
	expect(t, session, "SET batch_size = 5;"+show, header+"batch_size,5,4096,1\n")
	expect(t, session, "SET batch_size = DEFAULT;"+show, header+"batch_size,4096,4096,0\n")
}

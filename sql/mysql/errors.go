package mysql

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	wire "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/snapshot/commit"
	"github.com/tarnlake/tarn/sql"
)

// The codes of MySQL 5.7 that go-mysql lacks.
const (
	queryTimeout            = 3024
	secureTransportRequired = 3159
	capacityExceeded        = 3170
)

// coded is an error whose code is known where it arises.
type coded struct {
	error
	code uint16
}

func refusal(code uint16, format string, args ...any) error {
	return coded{fmt.Errorf(format, args...), code}
}

func notParsed(err error) error {
	if strings.Contains(err.Error(), " is not supported") {
		return coded{err, wire.ER_NOT_SUPPORTED_YET}
	}
	return coded{err, wire.ER_PARSE_ERROR}
}

var causes = []coded{
	{sql.ErrReadOnly, wire.ER_OPTION_PREVENTS_STATEMENT}, {sql.ErrKilled, wire.ER_QUERY_INTERRUPTED},
	{context.Canceled, wire.ER_QUERY_INTERRUPTED}, {sql.ErrTimeout, queryTimeout}, {sql.ErrNoProcess, wire.ER_NO_SUCH_THREAD},
	{sql.ErrNotUndone, wire.ER_WARNING_NOT_COMPLETE_ROLLBACK}, {memory.ErrExceeded, capacityExceeded},
	{commit.ErrUnknownOutcome, wire.ER_ERROR_DURING_COMMIT}, {commit.ErrConflict, wire.ER_LOCK_DEADLOCK},
}

// kinds follow the wordings, which are more exact.
var kinds = []coded{
	{catalog.ErrMissing, wire.ER_NO_SUCH_TABLE}, {catalog.ErrExists, wire.ER_TABLE_EXISTS_ERROR}, {errors.ErrUnsupported, wire.ER_NOT_SUPPORTED_YET},
}

// wordings tell apart the mistakes that have no error value of their own, by how their messages start.
var wordings = sync.OnceValue(func() map[*regexp.Regexp]uint16 {
	all := map[*regexp.Regexp]uint16{}
	for start, code := range map[string]uint16{
		`the (database|catalog) "[^"]*" does not exist|unknown catalog`: wire.ER_BAD_DB_ERROR,
		`the database "[^"]*" already exists`:                           wire.ER_DB_CREATE_EXISTS,
		`no database is selected`:                                       wire.ER_NO_DB_ERROR,
		`unknown column`:                                                wire.ER_BAD_FIELD_ERROR,
		`column "[^"]*" is ambiguous`:                                   wire.ER_NON_UNIQ_ERROR,
		`unknown function`:                                              wire.ER_SP_DOES_NOT_EXIST,
		`unknown prepared statement`:                                    wire.ER_UNKNOWN_STMT_HANDLER,
		`unknown variable`:                                              wire.ER_UNKNOWN_SYSTEM_VARIABLE,
		`\w+ takes .*, not "`:                                           wire.ER_WRONG_VALUE_FOR_VAR,
		`expected a value for each`:                                     wire.ER_WRONG_VALUE_COUNT_ON_ROW,
	} {
		all[regexp.MustCompile(`^(line \d+, column \d+: )*(`+start+`)`)] = code
	}
	return all
})

func codeOf(err error) uint16 {
	if known, ok := errors.AsType[coded](err); ok {
		return known.code
	} else if code, ok := firstCause(err, causes); ok {
		return code
	}
	for wording, code := range wordings() {
		if wording.MatchString(err.Error()) {
			return code
		}
	}
	code, _ := firstCause(err, kinds)
	return code
}

func firstCause(err error, among []coded) (code uint16, found bool) {
	for _, cause := range among {
		if errors.Is(err, cause.error) {
			return cause.code, true
		}
	}
	return wire.ER_UNKNOWN_ERROR, false
}

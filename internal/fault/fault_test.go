package fault

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func at(values []int, i int) (n int, err error) {
	defer Recover(&err)
	return values[i], io.EOF
}

func TestRecoverNamesWhereThePanicWas(t *testing.T) {
	_, err := at(nil, 3)
	if err == nil || !strings.HasPrefix(err.Error(), "internal error in fault.at, line ") || !strings.Contains(err.Error(), "out of range") {
		t.Fatal(err)
	}
}

func TestRecoverKeepsAnOrdinaryResult(t *testing.T) {
	if n, err := at([]int{7}, 0); n != 7 || !errors.Is(err, io.EOF) {
		t.Fatal(n, err)
	}
}

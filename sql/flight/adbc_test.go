//go:build external

package flight_test

import (
	"testing"

	"github.com/tarnlake/tarn/sql/flight"
	"github.com/tarnlake/tarn/sql/serving/servingtest"
)

func TestExternalADBC(t *testing.T) {
	servingtest.RunClient(t, servingtest.Start(t, flight.New(servingtest.Config(t))), "python3", "../../testdata/clients/adbc.py")
}

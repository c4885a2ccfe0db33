package catalog

import (
	"context"

	"github.com/tarnlake/tarn/snapshot"
)

func checkColocation(context.Context, Catalog, Name, *snapshot.Schema) error { return nil }

package lake

import "github.com/tarnlake/tarn/lake/catalog"

// Of returns the warehouse of a catalog that is open already. It is for Tarn's own packages.
func Of(c catalog.Catalog, options CommitOptions) *Warehouse {
	return &Warehouse{catalog: c, commit: options}
}

package main

import (
	"flag"
	"os"

	"github.com/tarnlake/tarn/lake/catalog"
)

// addCatalogFlag makes --catalog URL, or TARN_CATALOG, the option that names a catalog. Of several, the last counts.
func addCatalogFlag(set *flag.FlagSet, options *[]string) {
	add := func(url string) error {
		*options = append(*options, catalog.URLOption+"="+url)
		return nil
	}
	if url := os.Getenv("TARN_CATALOG"); url != "" {
		_ = add(url)
	}
	set.Func("catalog", "", add)
}

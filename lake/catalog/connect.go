package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/catalog/rest"
)

// URLOption is the option that holds a catalog's URL.
const URLOption = "catalog"

// Connect returns the catalog of the warehouse at a location or, if options has a catalog's URL, of the warehouse with
// that name there. It reads nothing, and makes no request.
func Connect(ctx context.Context, location string, options map[string]string) (Catalog, error) {
	forStorage, forCatalog := map[string]string{}, map[string]string{}
	for key, value := range options {
		if rest.IsOption(key) {
			forCatalog[key] = value
		} else if key != URLOption {
			forStorage[key] = value
		}
	}
	address := strings.TrimSpace(options[URLOption])
	if address == "" {
		if len(forCatalog) > 0 {
			return nil, fmt.Errorf("the option %s is for a REST catalog, but none was given", slices.Min(slices.Collect(maps.Keys(forCatalog))))
		}
		root, err := storage.Open(ctx, location, forStorage)
		return Filesystem(root), err
	}
	if err := checkScheme(address); err != nil {
		return nil, err
	}
	client, err := rest.New(address, location, forCatalog)
	if err != nil {
		return nil, err
	}
	if _, err := storage.Open(ctx, ".", forStorage); err != nil {
		return nil, err
	}
	return &server{client: client, warehouse: location, options: storage.Known(forStorage), entries: map[Name]*entry{}}, nil
}

// checkScheme does not echo the URL, which may hold a password.
func checkScheme(address string) error {
	scheme, _, found := strings.Cut(strings.ToLower(address), "://")
	scheme, _, _ = strings.Cut(scheme, ":")
	switch {
	case !found:
		return errors.New("a catalog's URL starts with http:// or https://")
	case scheme == "http", scheme == "https":
		return nil
	case scheme == "thrift":
		return errors.New("a Hive metastore (thrift://) is not supported; only a REST catalog is, at http:// or https://")
	case slices.Contains([]string{"jdbc", "postgresql", "postgres", "mysql", "mariadb"}, scheme):
		return errors.New("a JDBC catalog's URL goes in --lock, with the warehouse's folder in -w")
	}
	return fmt.Errorf("the catalog scheme %.20q is not supported; only a REST catalog is, at http:// or https://", scheme)
}

// IsServer reports whether a server keeps the catalog, and not the warehouse's folders.
func IsServer(c Catalog) bool {
	_, ok := c.(*server)
	return ok
}

// IsRemote reports whether each question to the catalog costs a round trip.
func IsRemote(c Catalog) bool {
	folders, ok := foldersOf(c)
	return !ok || folders.root.Remote()
}

package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/catalog/rest"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// server is a warehouse of a REST catalog.
type server struct {
	client    *rest.Client
	warehouse string
	options   map[string]string // The user's, for storage.

	mu      sync.Mutex
	root    *storage.Path // Any path with the storage options, once the catalog has added its own.
	entries map[Name]*entry
}

func (s *server) String() string { return fmt.Sprintf("%q of %s", s.warehouse, s.client) }

func (s *server) Databases(ctx context.Context) ([]string, error) { return s.client.Databases(ctx) }

func (s *server) Tables(ctx context.Context, database string) ([]string, error) {
	if err := checkAddressable("database", database); err != nil {
		return nil, err
	}
	tables, err := s.client.Tables(ctx, database)
	return tables, s.explainMissing(ctx, database, err)
}

// checkAddressable refuses a name that would lead to something else in a URL, such as a branch or a parent.
func checkAddressable(kind, name string) error {
	if strings.Trim(name, ".") == "" || kind == "table" && strings.Contains(name, "$") {
		return fmt.Errorf("%q is not a valid %s name", name, kind)
	}
	return nil
}

func (s *server) explainMissing(ctx context.Context, database string, err error) error {
	if rest.IsMissing(err) {
		return cmp.Or(CheckDatabase(ctx, s, database), err)
	}
	return err
}

func (s *server) Locate(ctx context.Context, database, table string) (storage.Path, error) {
	if err := cmp.Or(checkAddressable("database", database), checkAddressable("table", table)); err != nil {
		return storage.Path{}, err
	}
	name := Name{database, table}
	record, err := s.recall(ctx, name).table(ctx)
	if rest.IsMissing(err) {
		return storage.Path{}, missingTable(ctx, s, name)
	} else if err != nil {
		return storage.Path{}, err
	}
	config, err := s.client.Config(ctx)
	if err != nil {
		return storage.Path{}, err
	}
	return s.pathOf(ctx, config, name, record)
}

// pathOf keeps a table's path for as long as the table is the same, and with it its token and connections.
func (s *server) pathOf(ctx context.Context, config rest.Config, name Name, record *rest.Table) (storage.Path, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.entries[name]; known != nil && known.matches(record) {
		return known.path, nil
	}
	if s.root == nil {
		options := storage.Known(config)
		maps.Copy(options, s.options)
		root, err := storage.Open(ctx, ".", options)
		if err != nil {
			return root, fmt.Errorf("the storage options of %s cannot be used: %w", s.client, err)
		}
		s.root = &root
	}
	path, err := s.root.Resolve(record.Path)
	if err != nil {
		return path, fmt.Errorf("the location of the table %s: %w", name, err)
	}
	e := &entry{server: s, name: name, id: record.ID, location: record.Path, external: record.IsExternal}
	if e.path = path.WithOwner(e); !e.external {
		e.path = path.WithOwner(managed{e})
		if config.DataTokens() {
			e.path = e.path.WithTokens(func(ctx context.Context) (storage.Token, error) { return s.client.Token(ctx, rest.Name(name)) })
		}
	}
	s.entries[name] = e
	return e.path, nil
}

func (s *server) CreateDatabase(ctx context.Context, name string) error {
	if err := cmp.Or(checkAddressable("database", name), checkNewName("database", name)); err != nil {
		return err
	}
	err := s.client.CreateDatabase(ctx, name)
	if rest.IsTaken(err) {
		return fmt.Errorf("the database %q %w", name, ErrExists)
	}
	return err
}

func (s *server) DropDatabase(ctx context.Context, name string, cascade bool) error {
	switch tables, err := s.Tables(ctx, name); {
	case err != nil:
		return err
	case len(tables) > 0 && !cascade:
		return stillHasTables(name, tables)
	}
	return s.explainMissing(ctx, name, s.client.DropDatabase(ctx, name))
}

// naming makes a call that gives a table a name.
func (s *server) naming(ctx context.Context, name Name, call func() error) error {
	if err := cmp.Or(checkNewName("table", name.Table), checkAddressable("table", name.Table), checkAddressable("database", name.Database)); err != nil {
		return err
	}
	defer s.recall(ctx, name).forget()
	err := call()
	if rest.IsTaken(err) {
		return existingTable(name)
	}
	return s.explainMissing(ctx, name.Database, err)
}

func (s *server) CreateTable(ctx context.Context, name Name, schema *snapshot.Schema, _ commit.Options) error {
	if _, external := schema.Options["path"]; external {
		return errors.New("creating an external table, by the option 'path', is not supported under a REST catalog")
	}
	return s.naming(ctx, name, func() error { return s.client.CreateTable(ctx, rest.Name(name), schema) })
}

func (s *server) AlterTable(ctx context.Context, name Name, schema *snapshot.Schema, _ commit.Options) error {
	defer s.recall(ctx, name).forget()
	current, _, err := Definition(ctx, s, name)
	if err != nil {
		return err
	} else if current.ID != schema.ID-1 {
		return fmt.Errorf("the table %s: %w: it was altered", name, commit.ErrConflict)
	}
	return s.client.AlterTable(ctx, rest.Name(name), current, schema)
}

func (s *server) RenameTable(ctx context.Context, from, to Name) error {
	defer s.recall(ctx, from).forget()
	// Java's server moves the files before it looks at the new name.
	if _, err := s.Locate(ctx, to.Database, to.Table); !errors.Is(err, ErrMissing) {
		return cmp.Or(err, existingTable(to))
	} else if err := CheckDatabase(ctx, s, to.Database); err != nil {
		return err
	}
	return s.naming(ctx, to, func() error { return s.client.RenameTable(ctx, rest.Name(from), rest.Name(to)) })
}

func (s *server) DropTable(ctx context.Context, name Name) error {
	defer s.recall(ctx, name).forget()
	if _, err := s.Locate(ctx, name.Database, name.Table); err != nil {
		return err
	}
	return s.client.DropTable(ctx, rest.Name(name))
}

func (s *server) AbandonTable(ctx context.Context, name Name) error {
	s.recall(ctx, name).forget()
	if schema, latest, err := Definition(ctx, s, name); err != nil || schema.ID > 0 || latest != nil {
		return err
	}
	return s.DropTable(ctx, name)
}

// Package sql runs Doris-style SQL on Apache Paimon tables, in a local folder or S3.
//
// [Open] a warehouse, start a [Session] on it, and read the [Result] of each [Session.Query] as Arrow record batches
// or as text. Every statement sees the tables' latest snapshots and schemas. Nothing here needs closing, but a reader
// of Arrow batches must be released.
package sql

import (
	"context"
	"math"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/catalog/jdbc"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Warehouse is a folder of databases of tables. It is safe for concurrent use.
type Warehouse struct {
	catalog catalog.Catalog
	commit  CommitOptions
	lazy    bool // Nothing is checked ahead of need.

	name       string // Of the catalog.
	cache      *cache.Cache
	mostMemory int64
	sessions   *sessionList
	sharing    *sharing // Nil outside a server.
}

// Open opens the warehouse at a local path or at a file:, s3:// or s3a:// URL.
// options has Paimon's own keys, such as s3.endpoint, and may be nil; S3 also follows the usual AWS_* variables.
// With the option catalog, the URL of a REST catalog, location is the name of one of its warehouses.
//
// A local folder is checked at once. S3 is first contacted by the first statement that needs it.
func Open(ctx context.Context, location string, options map[string]string) (*Warehouse, error) {
	return open(ctx, location, options, false)
}

// OpenNew is [Open] for a warehouse that need not exist yet. CREATE DATABASE makes it.
func OpenNew(ctx context.Context, location string, options map[string]string) (*Warehouse, error) {
	return open(ctx, location, options, true)
}

func open(ctx context.Context, location string, options map[string]string, mayBeNew bool) (*Warehouse, error) {
	c, err := catalog.Connect(ctx, location, options)
	if err != nil {
		return nil, err
	}
	w := &Warehouse{catalog: c, lazy: mayBeNew || catalog.IsRemote(c), name: "paimon", mostMemory: math.MaxInt64}
	w.sessions = &sessionList{byID: map[int64]*Session{}}
	if !w.lazy {
		if _, err := w.catalog.Databases(ctx); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// CommitOptions say how commits are kept apart from those of other engines.
type CommitOptions = commit.Options

// Lock is the lock of Paimon's JDBC catalog. As the Lock of [CommitOptions], it keeps that catalog's rows current too.
type Lock = jdbc.Catalog

// OpenLock checks a URL such as postgresql://user:password@host/database, or Java's jdbc:mysql://host/database.
// The lock connects when a write needs it.
func OpenLock(url string) (*Lock, error) { return jdbc.Open(url) }

// WithCommitOptions returns the same warehouse, whose new sessions commit under some options.
func (w *Warehouse) WithCommitOptions(options CommitOptions) *Warehouse {
	changed := *w
	changed.catalog, changed.commit = catalog.Under(w.catalog, options), options
	return &changed
}

// WithCatalogName returns the same warehouse under another name for catalog.database.table. The default is paimon.
func (w *Warehouse) WithCatalogName(name string) *Warehouse {
	changed := *w
	changed.name = name
	return &changed
}

// WithMemoryLimit returns the same warehouse, whose new sessions' statements together keep to that many bytes,
// whatever they set exec_mem_limit to.
func (w *Warehouse) WithMemoryLimit(bytes int64) *Warehouse {
	changed := *w
	changed.mostMemory = bytes
	return &changed
}

// NewSession starts a session with default variables in a database, or in none if that is "".
// As with [Open], a wrong name is reported at once on local disk, and when it is first needed on S3.
func (w *Warehouse) NewSession(ctx context.Context, database string) (*Session, error) {
	s := &Session{warehouse: w, catalog: w.catalog, database: w.bareDatabase(database), commit: w.commit}
	if s.variables = s.initialVariables(); database != "" && !w.lazy {
		if err := s.Use(ctx, database); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Session) initialVariables() variables {
	v := defaultVariables()
	if most := s.warehouse.mostMemory; most != math.MaxInt64 {
		v.memoryLimit = most
	}
	if shared := s.warehouse.sharing; shared != nil && shared.threads > 0 {
		v.Threads = shared.threads
	}
	if s.client.Limits != nil {
		v.setClientValues(s.client.Limits)
	}
	if s.client.ReadOnly {
		v.setClientValues(map[string]string{"read_only": "1"})
	}
	return v
}

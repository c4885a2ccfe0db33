package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
)

// Authority is a catalog's entry for a table. If it owns the table's path, it says what is current, and the files do not.
type Authority interface {
	// Current returns the state of a branch. If the table is gone, the error matches [ErrNoTable].
	Current(ctx context.Context, branch string) (State, error)
	// Remembers reports whether Current would answer from what the statement has already been told.
	Remembers(ctx context.Context) bool
	// Forget makes Current ask again.
	Forget(ctx context.Context)
}

// State is a catalog's record of a branch, in JSON.
type State struct {
	SchemaID int64
	Schema   []byte // Nil if the files decide.
	Snapshot []byte // Nil if there is none.
	InFiles  bool   // The catalog does not keep the snapshots.
}

// Authority returns the catalog's entry for the table, or nil if its files are all there is.
func (b *Branch) Authority() Authority {
	authority, _ := b.table.Owner().(Authority)
	return authority
}

func (b *Branch) latestOf(ctx context.Context, authority Authority) (schema *Schema, latest *Snapshot, err error) {
	state, err := authority.Current(ctx, b.name)
	if err != nil {
		return nil, nil, err
	}
	err = b.together(ctx,
		func(ctx context.Context) (err error) {
			schema, err = b.schemaOf(ctx, state)
			return err
		},
		func(ctx context.Context) (err error) {
			latest, err = b.snapshotOf(ctx, state)
			return err
		})
	if err == nil && latest != nil && latest.SchemaID > schema.ID { // It was altered and written between two calls.
		schema, err = b.Schema(ctx, latest.SchemaID)
	}
	if err != nil {
		return nil, nil, err
	}
	return schema, latest, nil
}

// schemaOf returns the schema's file, which alone has its time and highest field id, under the catalog's options.
func (b *Branch) schemaOf(ctx context.Context, state State) (*Schema, error) {
	if state.Schema == nil {
		id, err := b.highestID(ctx, Schemas)
		if err != nil {
			return nil, err
		} else if id == none {
			return nil, fmt.Errorf("%s: %w", b.table, ErrNoTable)
		}
		return b.Schema(ctx, id)
	}
	listed, err := parseSchema(state.Schema, state.SchemaID)
	if err != nil {
		return nil, fmt.Errorf("%s: the catalog's schema cannot be read: %w", b.table, err)
	}
	stored, err := b.Schema(ctx, state.SchemaID)
	if kind := listed.Options["type"]; errors.Is(err, fs.ErrNotExist) && kind != "" && kind != "table" {
		return listed, nil // Such a table has no schema files, and is refused by its type.
	} else if err != nil {
		return nil, err
	}
	merged := stored.Clone()
	if maps.Copy(merged.Options, listed.Options); maps.Equal(merged.Options, stored.Options) {
		return stored, nil
	}
	b.schemas.Store(merged.ID, &schemaOnce{schema: merged})
	return merged, nil
}

// snapshotOf prefers the snapshot's file to the catalog's copy, since snapshots are compared by their bytes.
func (b *Branch) snapshotOf(ctx context.Context, state State) (*Snapshot, error) {
	if state.InFiles {
		return b.latestSnapshot(ctx)
	} else if state.Snapshot == nil {
		return nil, nil
	}
	listed, err := parseSnapshot(state.Snapshot)
	if err != nil {
		return nil, fmt.Errorf("%s: the catalog's latest snapshot %w: %w", b.table, ErrGarbled, err)
	}
	stored, err := b.Snapshot(ctx, listed.ID)
	if err == nil && stored.SameCommit(listed) {
		return stored, nil
	}
	return listed, unlessMissing(err)
}

// SameCommit reports whether two snapshots, which may be nil, record one commit, however they are spelled.
func (s *Snapshot) SameCommit(other *Snapshot) bool {
	return s == other || s != nil && other != nil && s.ID == other.ID && s.Base.Name == other.Base.Name && s.Delta.Name == other.Delta.Name
}

// Recheck makes the statement ask the table's catalog again if the files have moved on since it did.
func (b *Branch) Recheck(ctx context.Context) {
	authority := b.Authority()
	if authority == nil || !authority.Remembers(ctx) {
		return
	}
	told, toldLatest, toldErr := b.Named(b.name).Latest(ctx)
	stored, storedLatest, err := b.Named(b.name).latestInFiles(ctx)
	if toldErr != nil || err != nil || told.ID != stored.ID || !toldLatest.SameCommit(storedLatest) {
		authority.Forget(ctx)
	}
}

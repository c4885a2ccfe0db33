package rest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// maxPages bounds a listing that never ends.
const maxPages = 100_000

// Name names a table, or a branch as TABLE$branch_NAME.
type Name struct {
	Database string `json:"database"`
	Table    string `json:"object"`
}

// Java's server decodes a path's parts as it would a query's.
func databasePath(name string) string { return "/databases/" + url.QueryEscape(name) }

func (n Name) path() string { return databasePath(n.Database) + "/tables/" + url.QueryEscape(n.Table) }

// Table is the catalog's record of a table.
type Table struct {
	ID, Path string
	// IsExternal means that Java commits through the files, and reaches them without a token.
	IsExternal bool
	SchemaID   int64
	Schema     map[string]json.RawMessage
}

// SchemaFile returns the schema as its file would have it.
func (t *Table) SchemaFile() ([]byte, error) {
	file := map[string]any{"version": 3, "partitionKeys": []string{}, "primaryKeys": []string{}, "options": struct{}{}}
	for key, value := range t.Schema {
		if string(value) != "null" {
			file[key] = value
		}
	}
	return json.Marshal(file)
}

// Databases returns the names of the databases, sorted.
func (c *Client) Databases(ctx context.Context) ([]string, error) { return c.list(ctx, "/databases") }

// Tables returns the names of a database's tables, sorted.
func (c *Client) Tables(ctx context.Context, database string) ([]string, error) {
	return c.list(ctx, databasePath(database)+"/tables")
}

func (c *Client) list(ctx context.Context, path string) (names []string, err error) {
	for query, seen := "", map[string]bool{}; !seen[query] && len(seen) < maxPages; {
		seen[query] = true
		var page struct {
			Databases, Tables []string
			NextPageToken     string
		}
		if err := c.call(ctx, http.MethodGet, path+query, nil, &page); err != nil {
			return nil, err
		}
		names = append(append(names, page.Databases...), page.Tables...)
		if page.NextPageToken == "" || len(page.Databases)+len(page.Tables) == 0 { // Java stops at an empty page too.
			slices.Sort(names)
			return slices.Compact(names), nil
		}
		query = "?pageToken=" + url.QueryEscape(page.NextPageToken)
	}
	return nil, fmt.Errorf("%s sent a listing that does not end", c)
}

// Table returns the record of a table.
func (c *Client) Table(ctx context.Context, name Name) (*Table, error) {
	table := new(Table)
	if err := c.call(ctx, http.MethodGet, name.path(), nil, table); err != nil {
		return nil, err
	} else if table.Path == "" || table.Schema == nil {
		return nil, c.malformed()
	}
	return table, nil
}

// Snapshot returns the latest snapshot, or nil if there is none. kept is false if the catalog leaves that to the files.
func (c *Client) Snapshot(ctx context.Context, name Name) (latest []byte, kept bool, err error) {
	var reply struct {
		Snapshot *struct{ Snapshot json.RawMessage }
	}
	err = c.call(ctx, http.MethodGet, name.path()+"/snapshot", nil, &reply)
	refusal, refused := errors.AsType[*Refusal](err)
	switch {
	case refused && refusal.Code == http.StatusNotImplemented:
		return nil, false, nil
	case IsMissing(err) && refusal.Kind == "SNAPSHOT", err == nil && reply.Snapshot == nil:
		return nil, true, nil
	case err != nil:
		return nil, false, err
	case reply.Snapshot.Snapshot == nil:
		return nil, false, c.malformed()
	}
	return reply.Snapshot.Snapshot, true, nil
}

// Token returns the storage options that reach a table's files.
func (c *Client) Token(ctx context.Context, name Name) (storage.Token, error) {
	var reply struct {
		Token           map[string]string
		ExpiresAtMillis int64
	}
	err := c.call(ctx, http.MethodGet, name.path()+"/token", nil, &reply)
	return storage.Token{Options: reply.Token, Expires: time.UnixMilli(reply.ExpiresAtMillis)}, err
}

// Commit proposes the snapshot that follows base, which may be nil.
func (c *Client) Commit(ctx context.Context, name Name, id string, base, next *snapshot.Snapshot, changes []*commit.PartitionChange) (bool, error) {
	body := map[string]any{"tableId": id, "snapshot": json.RawMessage(next.Stored), "statistics": changes}
	if base != nil && base.UUID != "" {
		body["baseSnapshotUuid"] = base.UUID
	}
	var reply struct{ Success bool }
	err := c.call(ctx, http.MethodPost, name.path()+"/commit", body, &reply)
	if IsTaken(err) {
		return false, nil
	}
	return err == nil && reply.Success, err
}

// CreateDatabase makes a database.
func (c *Client) CreateDatabase(ctx context.Context, name string) error {
	return c.call(ctx, http.MethodPost, "/databases", map[string]any{"name": name, "options": struct{}{}}, nil)
}

// DropDatabase removes a database with its tables.
func (c *Client) DropDatabase(ctx context.Context, name string) error {
	return c.call(ctx, http.MethodDelete, databasePath(name), nil, nil)
}

// CreateTable makes a table, at a place of the catalog's choosing.
func (c *Client) CreateTable(ctx context.Context, name Name, schema *snapshot.Schema) error {
	config, err := c.Config(ctx)
	if err != nil {
		return err
	}
	sent, err := spell(schema)
	if err != nil {
		return err
	}
	for key, value := range config.Under("table-default.") {
		if _, set := sent.Options[key]; !set {
			sent.Options[key] = value
		}
	}
	return c.call(ctx, http.MethodPost, databasePath(name.Database)+"/tables", map[string]any{"identifier": name, "schema": sent}, nil)
}

// AlterTable sends the changes that make one schema of another.
func (c *Client) AlterTable(ctx context.Context, name Name, before, after *snapshot.Schema) error {
	changes, err := changesBetween(before, after)
	if err != nil || len(changes) == 0 {
		return err
	}
	return c.call(ctx, http.MethodPost, name.path(), map[string]any{"changes": changes}, nil)
}

// RenameTable gives a table another name.
func (c *Client) RenameTable(ctx context.Context, from, to Name) error {
	return c.call(ctx, http.MethodPost, "/tables/rename", map[string]Name{"source": from, "destination": to}, nil)
}

// DropTable removes a table. Its files are the catalog's to delete.
func (c *Client) DropTable(ctx context.Context, name Name) error {
	return c.call(ctx, http.MethodDelete, name.path(), nil, nil)
}

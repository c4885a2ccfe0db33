package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/watch"
	"github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/serving"
)

// call is one request of the page, in a session of its own.
type call struct {
	Database, Table, SQL string

	session   *sql.Session
	warehouse *sql.Warehouse
	login     serving.Login
}

type action func(context.Context, *call) (reply any, err error)

// api answers with JSON, or with an error as plain text.
func (s *Server) api(act action) http.Handler {
	return s.loggedIn(func(out http.ResponseWriter, in *http.Request, login serving.Login) {
		c := &call{warehouse: s.config.Warehouse, login: login}
		body, err := io.ReadAll(http.MaxBytesReader(out, in.Body, int64(s.config.PacketBytes)))
		if errors.As(err, new(*http.MaxBytesError)) {
			http.Error(out, fmt.Sprintf("a request may have %d bytes", s.config.PacketBytes), http.StatusRequestEntityTooLarge)
			return
		} else if err != nil || json.Unmarshal(body, c) != nil {
			http.Error(out, "the request is not a JSON object of texts", http.StatusBadRequest)
			return
		}
		control := http.NewResponseController(out)
		_ = control.SetReadDeadline(time.Time{}) // It would end a long query.
		reply, err := s.inSession(in, c, act)
		if _ = control.SetWriteDeadline(time.Now().Add(s.config.DeliveryTime)); err != nil {
			http.Error(out, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		out.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(out).Encode(reply) // Only a client that has left can fail it.
	})
}

func (s *Server) inSession(in *http.Request, c *call, act action) (_ any, err error) {
	defer fault.Recover(&err)
	s.working.RLock()
	defer s.working.RUnlock()
	ctx, cancel := context.WithCancel(in.Context())
	defer cancel()
	client := c.login.Client(in.RemoteAddr)
	client.Disconnect = cancel
	if c.session, err = c.warehouse.Connect(ctx, client, c.Database); err != nil {
		return nil, err
	}
	defer c.session.Close()
	return act(ctx, c)
}

type listing struct {
	Catalog   string
	ReadOnly  bool
	Databases []string
	Database  string // The one that was asked for, or else the first.
	Relations []sql.Relation
}

func tables(ctx context.Context, c *call) (_ any, err error) {
	l := listing{Catalog: c.session.CatalogName(), ReadOnly: c.login.ReadOnly, Database: c.Database}
	if l.Databases, err = c.session.Databases(ctx); err != nil || len(l.Databases) == 0 {
		return l, err
	}
	if l.Database == "" {
		l.Database = l.Databases[0]
	}
	l.Relations, err = c.session.Relations(ctx, l.Database)
	return l, err
}

type description struct {
	Columns []sql.Column
	Picture string // Of tarn inspect, or why there is none.
}

func inspect(ctx context.Context, c *call) (any, error) {
	schema, err := c.session.Schema(ctx, c.Database, c.Table)
	if err != nil {
		return nil, err
	}
	var d description
	for _, field := range schema.Fields {
		d.Columns = append(d.Columns, sql.Column{Name: field.Name, Type: field.Type.String()})
	}
	inspection, err := watch.Inspect(ctx, watch.Config{Catalog: c.session.Catalog()}, catalog.Name{Database: c.Database, Table: c.Table})
	switch {
	case err == nil:
		d.Picture = inspection.Draw(false)
	case errors.Is(err, catalog.ErrMissing):
		d.Picture = "A view has no files."
	default:
		d.Picture = err.Error()
	}
	return d, nil
}

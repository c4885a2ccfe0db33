package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Why a statement was stopped or refused. Use errors.Is.
var (
	ErrKilled   = errors.New("the statement was killed")
	ErrTimeout  = errors.New("the statement ran longer than query_timeout")
	ErrReadOnly = errors.New("this session is read-only")
)

var errCannotWrite = fmt.Errorf("%w, so it cannot change rows, tables or files", ErrReadOnly)

// Client is who a server's session belongs to. The server has checked its password.
type Client struct {
	User, Host string
	ReadOnly   bool   // It may not change rows, tables or files.
	Privileged bool   // It may see and kill the statements of other users.
	Disconnect func() // Called when the session is killed; it may be nil.

	ID     int64             // From [Warehouse.ReserveID], or zero.
	MySQL  bool              // It parses DESCRIBE and SHOW CREATE TABLE, and so needs them in MySQL's form.
	Limits map[string]string // The server's, as the values of MySQL's variables such as max_allowed_packet.
}

// sessionList is the sessions of a warehouse's clients.
type sessionList struct {
	mu     sync.Mutex
	lastID atomic.Int64
	byID   map[int64]*Session
}

// Connect is [Warehouse.NewSession] for a client of a server. The session has an id, shows among the processes, and must
// be closed.
func (w *Warehouse) Connect(ctx context.Context, client Client, database string) (*Session, error) {
	s, err := w.NewSession(ctx, "")
	if err == nil && database != "" {
		err = s.Use(ctx, database)
	}
	if err != nil {
		return nil, err
	}
	if s.client, s.id = client, client.ID; s.id == 0 {
		s.id = w.ReserveID()
	}
	s.variables = s.initialVariables()
	s.note(nil)
	w.sessions.mu.Lock()
	defer w.sessions.mu.Unlock()
	w.sessions.byID[s.id] = s
	return s, nil
}

// ReserveID returns an id for a [Client] that must be told it before it logs in.
func (w *Warehouse) ReserveID() int64 { return w.sessions.lastID.Add(1) }

// ID returns the number by which KILL knows a session from [Warehouse.Connect].
func (s *Session) ID() int64 { return s.id }

// Close stops the last statement of a session from [Warehouse.Connect], and takes it off the list of processes.
func (s *Session) Close() {
	s.killStatement()
	s.warehouse.sessions.mu.Lock()
	defer s.warehouse.sessions.mu.Unlock()
	delete(s.warehouse.sessions.byID, s.id)
}

// activity is what other goroutines may know of a session.
type activity struct {
	database string
	since    time.Time
	result   *Result // Of the last statement, if any.
}

func (s *Session) note(result *Result) {
	s.activity.Store(&activity{database: s.database, since: time.Now(), result: result})
}

func (s *Session) killStatement() {
	if last := s.activity.Load(); last != nil && last.result != nil {
		last.result.kill()
	}
}

// Process is a session at one moment.
type Process struct {
	ID                   int64
	User, Host, Database string
	Statement            string        // Empty while the session is idle.
	Elapsed              time.Duration // Since it began its last statement.
}

func (s *Session) maySee(other *Session) bool {
	return s.client.Privileged || s.client.User == other.client.User
}

// Processes lists the sessions that s may see, by id.
func (s *Session) Processes() (all []Process) {
	list := s.warehouse.sessions
	list.mu.Lock()
	defer list.mu.Unlock()
	for id, other := range list.byID {
		if !s.maySee(other) {
			continue
		}
		last := other.activity.Load()
		process := Process{ID: id, User: other.client.User, Host: other.client.Host, Database: last.database, Elapsed: time.Since(last.since)}
		if last.result != nil && !last.result.meter.stopped() {
			process.Statement = last.result.text
		}
		all = append(all, process)
	}
	slices.SortFunc(all, func(a, b Process) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// ErrNoProcess is the error of killing a session that is gone, or is another user's.
var ErrNoProcess = errors.New("no process has the id")

// Kill stops the statement of a session that s may see and, if asked, disconnects its client.
func (s *Session) Kill(id int64, disconnect bool) error {
	list := s.warehouse.sessions
	list.mu.Lock()
	other := list.byID[id]
	list.mu.Unlock()
	if other == nil || !s.maySee(other) {
		return fmt.Errorf("%w %d", ErrNoProcess, id)
	}
	if other.killStatement(); disconnect && other.client.Disconnect != nil {
		other.client.Disconnect()
	}
	return nil
}

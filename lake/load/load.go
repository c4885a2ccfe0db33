package load

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/write"
)

// source is a file whose format is known.
type source interface {
	// survey gives the work that findings needs done. typeOf returns the type that a column must have, if any.
	survey(ctx context.Context, typeOf func(name string) (types.Type, bool)) tasks
	findings() ([]finding, error)
	rows(ctx context.Context, to *target) tasks
}

// loader is one load.
type loader struct {
	Request
	catalog catalog.Catalog
	sources []source

	mutex   sync.Mutex
	notices []string
}

// Run loads files into a table, which it creates if need be. After an error the warehouse is as it was.
func Run(ctx context.Context, c catalog.Catalog, request Request) (Result, error) {
	ctx = catalog.ForStatement(ctx)
	l := &loader{Request: request, catalog: c}
	if l.Progress == nil {
		l.Progress = new(Progress)
	}
	if l.Means.Threads <= 0 {
		l.Means.Threads = runtime.GOMAXPROCS(0)
	}
	schema, _, err := catalog.Definition(ctx, c, l.Table)
	if err == nil {
		err = l.Definition.agrees(l.Table, schema)
	}
	if err != nil && !errors.Is(err, catalog.ErrMissing) {
		return Result{}, err
	}
	var known *columnIndex
	if err == nil {
		known = newColumnIndex(schema.Fields)
	}
	for _, name := range l.Files {
		in, err := openInput(ctx, name, l.Stdin)
		if err != nil {
			return Result{}, err
		}
		defer in.close()
		s, err := l.identify(ctx, in, known)
		if err != nil {
			return Result{}, err
		}
		l.sources = append(l.sources, s)
		l.Progress.total.Add(in.size)
	}
	var result Result
	if known != nil {
		result.Result, err = l.write(ctx)
	} else {
		result, err = l.createAndWrite(ctx)
	}
	slices.Sort(l.notices)
	result.Notices = append(l.notices, result.Notices...)
	return result, err
}

// write commits all rows. It starts over after a survey if it meets a spelling that only the other rows can explain.
func (l *loader) write(ctx context.Context) (write.Result, error) {
	table := l.Means
	var err error
	if table.Path, err = l.catalog.Locate(ctx, l.Table.Database, l.Table.Table); err != nil {
		return write.Result{}, err
	}
	table.Name = l.Table.String()
	var to *target
	result, err := table.Write(ctx, write.Job{Overwrite: l.Overwrite}, func(writer *write.Writer) error {
		defer l.Progress.stage.Store(int32(Committing))
		to = &target{loader: l, writer: writer, columnIndex: newColumnIndex(writer.Schema().Fields)}
		return l.perform(ctx, Writing, func(s source) tasks { return s.rows(ctx, to) })
	})
	if !errors.Is(err, errNeedsSurvey) {
		return result, err
	}
	if _, err := l.survey(ctx, to.typeOf); err != nil {
		return result, err
	}
	return l.write(ctx)
}

// survey reads all rows, and returns what it found in each file.
func (l *loader) survey(ctx context.Context, typeOf func(string) (types.Type, bool)) (all [][]finding, err error) {
	if err := l.perform(ctx, Surveying, func(s source) tasks { return s.survey(ctx, typeOf) }); err != nil {
		return nil, err
	}
	for _, s := range l.sources {
		found, err := s.findings()
		if err != nil {
			return nil, err
		}
		all = append(all, found)
	}
	return all, nil
}

// notify keeps a notice, once. A load of many files keeps only some.
func (l *loader) notify(format string, args ...any) {
	const most = 20
	notice := fmt.Sprintf(format, args...)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.notices) < most && !slices.Contains(l.notices, notice) {
		l.notices = append(l.notices, notice)
	}
}

package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
	"github.com/tarnlake/tarn/lake"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Ingestion says where [Session.Ingest] writes, and what it may do there.
type Ingestion struct {
	Catalog, Database, Table string // The first two may be empty.
	Create                   bool   // A missing table is made, with the batches' columns.
	Append, Replace          bool   // What to do with a table that exists. With neither, that is an error.
}

// Ingest writes Arrow record batches in one commit, and counts their rows. After an error the table is as it was.
func (s *Session) Ingest(ctx context.Context, into Ingestion, records array.RecordReader) (rows int64, err error) {
	if err := s.checkWritable(); err != nil {
		return 0, err
	}
	name, err := s.fullName(syntax.TableName{Catalog: into.Catalog, Database: into.Database, Name: into.Table})
	if err != nil {
		return 0, err
	}
	result := s.newResult(&Statement{parsed: new(syntax.Insert), text: "(ingesting into " + name.String() + ")"})
	s.note(result)
	defer result.meter.stop()
	err = result.within(ctx, func(ctx context.Context) error {
		created, err := s.prepareIngestion(ctx, name, into, records.Schema())
		if err != nil {
			return err
		}
		options := lake.WriteOptions{Overwrite: into.Replace, MemoryLimit: schedule.TakePlace(ctx, result.budget().Limit()), Threads: s.variables.Threads}
		if rows, err = s.writeRecords(ctx, name, options, records); err != nil && created {
			return errors.Join(err, s.catalog.AbandonTable(context.WithoutCancel(ctx), name))
		}
		return err
	})
	result.tally(err)
	return rows, err
}

func (s *Session) prepareIngestion(ctx context.Context, name catalog.Name, into Ingestion, columns *arrow.Schema) (created bool, _ error) {
	schema, _, err := catalog.Definition(ctx, s.catalog, name)
	switch {
	case errors.Is(err, catalog.ErrMissing) && into.Create:
		fields, err := arrowbatch.FieldsOf(columns.Fields())
		if err == nil {
			_, err = catalog.Create(ctx, s.catalog, name, &snapshot.Schema{Fields: fields}, s.commit)
		}
		return err == nil, err
	case err != nil, into.Append:
		return false, catalog.BlameView(ctx, s.catalog, name, err)
	case !into.Replace:
		return false, fmt.Errorf("the table %s %w", name, catalog.ErrExists)
	}
	sameName := func(f types.Field, column arrow.Field) bool { return f.Name == column.Name }
	if len(schema.PartitionKeys) > 0 || !slices.EqualFunc(schema.Fields, columns.Fields(), sameName) {
		return false, fmt.Errorf("the table %s has partitions or other columns, so one commit cannot replace it; drop it first", name)
	}
	return false, nil
}

func (s *Session) writeRecords(ctx context.Context, name catalog.Name, options lake.WriteOptions, records array.RecordReader) (int64, error) {
	writer, err := lake.Of(s.catalog, s.commit).NewWriter(ctx, name.Database, name.Table, options)
	if err != nil {
		return 0, err
	}
	defer writer.Close()
	for records.Next() {
		if err := writer.Write(ctx, records.RecordBatch()); err != nil {
			return 0, err
		}
	}
	if err := records.Err(); err != nil {
		return 0, err
	}
	outcome, err := writer.Commit(ctx)
	return outcome.Rows, err
}

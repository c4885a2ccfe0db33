package main

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

type fetched struct {
	Rows   int64   `json:"rows"`
	Sum    int64   `json:"sum"` // Of the first column, if it is a BIGINT.
	Millis float64 `json:"ms"`
}

func fetch(ctx context.Context, address string, input io.Reader) (f fetched, _ error) {
	query, err := io.ReadAll(input)
	if err != nil {
		return f, err
	}
	client, err := flightsql.NewClient(address, nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return f, err
	}
	defer client.Close()
	if ctx, err = client.Client.AuthenticateBasicToken(ctx, "root", os.Getenv("TARN_PASSWORD")); err != nil {
		return f, err
	}
	start := time.Now()
	info, err := client.Execute(ctx, string(query))
	if err != nil {
		return f, err
	}
	reader, err := client.DoGet(ctx, info.GetEndpoint()[0].GetTicket())
	if err != nil {
		return f, err
	}
	defer reader.Release()
	for reader.Next() {
		f.Rows += reader.RecordBatch().NumRows()
		if first, ok := reader.RecordBatch().Column(0).(*array.Int64); ok {
			for _, value := range first.Int64Values() {
				f.Sum += value
			}
		}
	}
	f.Millis = milliseconds(time.Since(start))
	return f, reader.Err()
}

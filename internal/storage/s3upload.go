package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

const (
	partSize = 8 << 20
	maxParts = 10_000
	// assemblyTime is how long a store may stay silent while it joins the parts.
	assemblyTime = 2 * time.Minute
)

// s3Upload sends one part while the next is being filled. A file of one part is a plain put.
type s3Upload struct {
	ctx            context.Context
	store          s3Store
	name           string
	filling, spare []byte
	size           int64
	finishing      bool

	inFlight errgroup.Group // Until it is waited for, it owns spare and the fields below.
	id       *string
	parts    []s3types.CompletedPart
}

func (s s3Store) create(ctx context.Context, name string) (upload, error) {
	return &s3Upload{ctx: ctx, store: s, name: name}, nil
}

func (u *s3Upload) write(data []byte) error {
	if u.size += int64(len(data)); u.size > partSize*maxParts {
		return fmt.Errorf("a file in S3 can have at most %d GiB", partSize*maxParts>>30)
	}
	for len(data) > 0 {
		if len(u.filling) == partSize {
			if err := u.inFlight.Wait(); err != nil {
				return err
			}
			part := u.filling
			u.filling, u.spare = u.spare[:0], part
			u.inFlight.Go(func() error { return u.sendPart(part) })
		}
		n := min(len(data), partSize-len(u.filling))
		if need := len(u.filling) + n; need > cap(u.filling) {
			u.filling = append(make([]byte, 0, min(max(need, 4*len(u.filling), len(u.spare)), partSize)), u.filling...)
		}
		u.filling, data = append(u.filling, data[:n]...), data[n:]
	}
	return nil
}

func (u *s3Upload) sendPart(part []byte) error {
	bucket, key, number := &u.store.bucket, new(u.name[1:]), new(int32(len(u.parts)+1))
	return u.store.request(u.ctx, func(a *attempt) error {
		if u.id == nil {
			started, err := a.bucket.client.CreateMultipartUpload(a.ctx, &s3.CreateMultipartUploadInput{Bucket: bucket, Key: key})
			if err != nil {
				return err
			}
			u.id = started.UploadId
		}
		sent, err := a.bucket.client.UploadPart(a.ctx, &s3.UploadPartInput{
			Bucket: bucket, Key: key, UploadId: u.id, PartNumber: number,
			Body: sending{bytes.NewReader(part), a}, ContentLength: new(int64(len(part))),
		})
		if err == nil {
			u.parts = append(u.parts, s3types.CompletedPart{ETag: sent.ETag, PartNumber: number})
		}
		return err
	})
}

func (u *s3Upload) finish() error {
	if err := u.inFlight.Wait(); err != nil {
		return err
	}
	u.finishing = true
	if u.id == nil {
		return u.store.replace(u.ctx, u.name, u.filling)
	}
	if err := u.sendPart(u.filling); err != nil {
		return err
	}
	err := u.store.request(u.ctx, func(a *attempt) error {
		a.watchdog.Reset(assemblyTime)
		_, err := a.bucket.client.CompleteMultipartUpload(a.ctx, &s3.CompleteMultipartUploadInput{
			Bucket: &u.store.bucket, Key: new(u.name[1:]), UploadId: u.id,
			MultipartUpload: &s3types.CompletedMultipartUpload{Parts: u.parts},
		})
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		// The upload is gone if an attempt whose reply was lost completed it.
		return s3Object{u.store, u.name, u.size}.readAt(u.ctx, make([]byte, 1), 0)
	}
	return err
}

func (u *s3Upload) abort() {
	_ = u.inFlight.Wait()
	ctx := context.WithoutCancel(u.ctx)
	if u.id != nil {
		_ = u.store.request(ctx, func(a *attempt) error {
			_, err := a.bucket.client.AbortMultipartUpload(a.ctx, &s3.AbortMultipartUploadInput{
				Bucket: &u.store.bucket, Key: new(u.name[1:]), UploadId: u.id,
			})
			return err
		})
	}
	if u.finishing {
		_ = u.store.remove(ctx, u.name)
	}
}

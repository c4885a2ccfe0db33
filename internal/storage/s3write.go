package storage

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"
)

// parallelRemovals is how many files of a folder are deleted at once.
const parallelRemovals = 16

// sending is a request's body. While it is being read, the attempt has not stalled.
type sending struct {
	reader  *bytes.Reader
	attempt *attempt
}

func (s sending) Read(dst []byte) (int, error) {
	s.attempt.watchdog.Reset(s.attempt.stall)
	return s.reader.Read(dst)
}

func (s sending) Seek(offset int64, whence int) (int64, error) { return s.reader.Seek(offset, whence) }

// put also counts its attempts. All of them but a last one that was refused may have taken effect.
func (s s3Store) put(ctx context.Context, key string, data []byte, exclusive bool) (attempts int, err error) {
	var ifNoneMatch *string
	var options []func(*s3.Options)
	if exclusive && s.service.oss {
		options = append(options, forbidOverwrite)
	} else if exclusive {
		ifNoneMatch = new("*")
	}
	err = s.request(ctx, func(a *attempt) error {
		attempts++
		_, err := a.bucket.client.PutObject(a.ctx, &s3.PutObjectInput{
			Bucket: &s.bucket, Key: &key, IfNoneMatch: ifNoneMatch,
			Body: sending{bytes.NewReader(data), a}, ContentLength: new(int64(len(data))),
		}, options...)
		return err
	})
	if err != nil && (attempts > 1 || attempts == 1 && !isRefusal(err)) {
		err = uncertain(err)
	}
	return attempts, err
}

func (s s3Store) replace(ctx context.Context, name string, data []byte) error {
	_, err := s.put(ctx, name[1:], data, false)
	return err
}

// createExclusive is always one request, as some stores ignore the condition on a multipart upload.
func (s s3Store) createExclusive(ctx context.Context, name string, data []byte) error {
	attempts, err := s.put(ctx, name[1:], data, true)
	if attempts == 1 || !errors.Is(err, fs.ErrExist) {
		return err
	}
	// The file in the way may be our own, from an attempt whose reply was lost.
	switch found, err := s.readAll(ctx, name); {
	case err != nil:
		return uncertain(errors.New("the file cannot be read back: " + err.Error()))
	case bytes.Equal(found, data):
		return nil
	default:
		return fs.ErrExist
	}
}

func (s s3Store) makeFolder(ctx context.Context, name string) error {
	if name == "/" {
		return nil
	}
	_, err := s.put(ctx, name[1:]+"/", nil, false)
	return err
}

func (s s3Store) remove(ctx context.Context, name string) error {
	err := s.request(ctx, func(a *attempt) error {
		_, err := a.bucket.client.DeleteObject(a.ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: new(name[1:])})
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s s3Store) removeAll(ctx context.Context, name string) error {
	input := &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: new(name[1:] + "/")}
	for more := true; more; {
		var page *s3.ListObjectsV2Output
		err := s.request(ctx, func(a *attempt) (err error) {
			page, err = a.bucket.client.ListObjectsV2(a.ctx, input)
			return err
		})
		if err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelRemovals)
		for _, object := range page.Contents {
			group.Go(func() error { return s.remove(ctx, "/"+aws.ToString(object.Key)) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		input.ContinuationToken, more = page.NextContinuationToken, aws.ToString(page.NextContinuationToken) != ""
	}
	if err := s.remove(ctx, name); err != nil {
		return err
	}
	// A folder without a marker would vanish with its last member.
	if found, err := s.exists(ctx, path.Dir(name)); found || err != nil {
		return err
	}
	return s.makeFolder(ctx, path.Dir(name))
}

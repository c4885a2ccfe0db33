package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"
)

const listPageSize = 1000

// s3Store is one bucket. gocloud rewrites keys that hold "../", as a partition folder can, so each request sets its
// key again, and each listing takes the keys as the server sent them.
type s3Store struct {
	service *s3Service
	bucket  string
}

type s3Object struct {
	store s3Store
	name  string
	size  int64
}

func (s s3Store) open(name string, size int64) (object, error) { return s3Object{s, name, size}, nil }

func (s3Object) Close() error { return nil }

func (o s3Object) readAt(ctx context.Context, dst []byte, offset int64) error {
	return o.store.get(ctx, o.name, offset, int64(len(dst)), func(size int64) ([]byte, error) {
		return dst, CheckSize(size, o.size)
	})
}

func (s s3Store) readAll(ctx context.Context, name string) (data []byte, err error) {
	err = s.get(ctx, name, 0, -1, func(size int64) (_ []byte, err error) {
		data, err = allocateWhole(size)
		return data, err
	})
	return data, err
}

// get fetches a range, or everything if length is negative, into the buffer that target picks for the file's size.
func (s s3Store) get(ctx context.Context, name string, offset, length int64, target func(size int64) ([]byte, error)) error {
	key := name[1:]
	options := &blob.ReaderOptions{BeforeRead: func(as func(any) bool) error {
		var input *s3.GetObjectInput
		if as(&input) {
			input.Key = &key
		}
		return nil
	}}
	return s.request(ctx, func(a *attempt) error {
		reader, err := a.bucket.NewRangeReader(a.ctx, key, offset, length, options)
		if err != nil {
			return err
		}
		defer func() { _ = reader.Close() }()
		dst, err := target(reader.Size())
		if err != nil {
			return permanent{err}
		}
		var output s3.GetObjectOutput
		if reader.As(&output) && output.ContentRange == nil && offset > 0 {
			return permanent{errors.New("the S3 endpoint ignored the range of a request")}
		}
		for a.received < len(dst) {
			n, err := reader.Read(dst[a.received:])
			a.progress(n)
			if err != nil && a.received < len(dst) {
				if errors.Is(err, io.EOF) {
					return io.ErrUnexpectedEOF
				}
				return err
			}
		}
		return nil
	})
}

func (s s3Store) exists(ctx context.Context, name string) (bool, error) {
	err := fs.ErrNotExist
	if name != "/" {
		// Unlike a HEAD, a GET that fails says why.
		err = s.get(ctx, name, 0, 0, func(int64) ([]byte, error) { return nil, nil })
	}
	if errors.Is(err, fs.ErrNotExist) {
		_, _, err = s.listPage(ctx, name, blob.FirstPageToken, 1)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case errors.Is(err, errBeyondEnd): // An empty file has no first byte.
		return true, nil
	}
	return err == nil, err
}

func (s s3Store) list(ctx context.Context, name string) ([]Entry, error) {
	details, err := s.listDetails(ctx, name)
	entries := make([]Entry, len(details))
	for i, member := range details {
		entries[i] = member.Entry
	}
	return entries, err
}

func (s s3Store) listDetails(ctx context.Context, name string) ([]Details, error) {
	var entries []Details
	for token := blob.FirstPageToken; len(token) > 0; {
		page, next, err := s.listPage(ctx, name, token, listPageSize)
		if err != nil && (len(entries) == 0 || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		entries, token = append(entries, page...), next
	}
	// Some stores list a folder's marker beside the folder.
	seen := make(map[Entry]bool, len(entries))
	return slices.DeleteFunc(entries, func(member Details) bool {
		repeated := seen[member.Entry]
		seen[member.Entry] = true
		return repeated
	}), nil
}

// listPage takes a folder without keys to be missing, unless it is the bucket itself.
func (s s3Store) listPage(ctx context.Context, name string, token []byte, size int) (entries []Details, next []byte, err error) {
	prefix := strings.TrimPrefix(name[1:]+"/", "/")
	options := &blob.ListOptions{Delimiter: "/", BeforeList: func(as func(any) bool) error {
		var input *s3.ListObjectsV2Input
		if as(&input) {
			input.Prefix = &prefix
		}
		return nil
	}}
	var objects []*blob.ListObject
	err = s.request(ctx, func(a *attempt) (err error) {
		objects, next, err = a.bucket.ListPage(a.ctx, token, size, options)
		return err
	})
	if err == nil && len(objects) == 0 && prefix != "" {
		err = fs.ErrNotExist
	}
	for _, object := range objects {
		// Hadoop marks a folder with an empty object of the folder's own name.
		if member, isFolder := strings.CutSuffix(strings.TrimPrefix(rawKey(object), prefix), "/"); member != "" {
			entries = append(entries, Details{Entry{Name: member, Dir: isFolder}, object.Size, object.ModTime})
		}
	}
	return entries, next, err
}

func rawKey(object *blob.ListObject) string {
	var file s3types.Object
	if object.As(&file) {
		return aws.ToString(file.Key)
	}
	var folder s3types.CommonPrefix
	object.As(&folder)
	return aws.ToString(folder.Prefix)
}

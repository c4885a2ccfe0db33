package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/johannesboyne/gofakes3"
)

// folder is the reading half of a backend. Those that come with gofakes3 hash or copy whole files, which
// would take the cores from the engine being timed.
type folder struct {
	gofakes3.Backend
	root *os.Root
}

func (folder) BucketExists(string) (bool, error) { return true, nil }

// ListBucket lists one folder, in one page.
func (f folder) ListBucket(_ string, prefix *gofakes3.Prefix, _ gofakes3.ListBucketPage) (*gofakes3.ObjectList, error) {
	if prefix.Delimiter != "/" {
		return nil, gofakes3.ErrNotImplemented
	}
	dir, start := path.Split(prefix.Prefix)
	entries, err := fs.ReadDir(f.root.FS(), path.Clean(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	list := gofakes3.NewObjectList()
	for _, entry := range entries {
		info, err := entry.Info()
		switch {
		case err != nil:
			return nil, err
		case !strings.HasPrefix(entry.Name(), start):
		case entry.IsDir():
			list.AddPrefix(dir + entry.Name() + "/")
		default:
			list.Add(&gofakes3.Content{Key: dir + entry.Name(), Size: info.Size(), LastModified: gofakes3.NewContentTime(info.ModTime())})
		}
	}
	return list, nil
}

func (f folder) HeadObject(bucket, key string) (*gofakes3.Object, error) {
	return f.GetObject(bucket, key, nil)
}

func (f folder) GetObject(_, key string, request *gofakes3.ObjectRangeRequest) (*gofakes3.Object, error) {
	info, err := f.root.Stat(key)
	if err != nil || info.IsDir() {
		return nil, gofakes3.KeyNotFound(key)
	}
	part, err := request.Range(info.Size())
	if err != nil {
		return nil, err
	}
	file, err := f.root.Open(key)
	if err != nil {
		return nil, err
	}
	contents := section{file, gofakes3.ObjectRange{Length: info.Size()}}
	if part != nil {
		contents.ObjectRange = *part
	}
	return &gofakes3.Object{Name: key, Size: info.Size(), Range: part, Contents: contents}, nil
}

// section is part of a file. gofakes3 copies it with WriteTo, so the kernel sends the bytes.
type section struct {
	*os.File
	gofakes3.ObjectRange
}

func (s section) WriteTo(w io.Writer) (int64, error) {
	if _, err := s.Seek(s.Start, io.SeekStart); err != nil {
		return 0, err
	}
	return io.CopyN(w, s.File, s.Length)
}

package load

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/tarnlake/tarn/internal/storage"
)

const (
	gzipMagic    = "\x1f\x8b"
	parquetMagic = "PAR1"
	bufferBytes  = 64 << 10
)

// input is a file that can be read more than once.
type input struct {
	name  string
	path  storage.Path
	size  int64
	spool *storage.File // The nameless copy of a pipe.
}

func openInput(ctx context.Context, name string, stdin io.Reader) (*input, error) {
	if name == "-" {
		in := &input{name: "standard input"}
		return in, in.fill(ctx, stdin)
	}
	in := &input{name: name}
	if strings.Contains(name, "://") {
		return nil, errors.New("only local files can be loaded; pipe a remote one to standard input")
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, in.unreadable(err)
	}
	defer file.Close()
	switch info, err := file.Stat(); {
	case err != nil:
		return nil, in.unreadable(err)
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name its files, as in %s", name, filepath.Join(name, "*"))
	case !info.Mode().IsRegular():
		return in, in.fill(ctx, file)
	default:
		in.size = info.Size()
	}
	in.path, err = localPath(ctx, name)
	return in, err
}

func localPath(ctx context.Context, name string) (storage.Path, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return storage.Path{}, err
	}
	return storage.Open(ctx, absolute, nil)
}

// fill makes a temporary copy of r the content of in.
func (in *input) fill(ctx context.Context, r io.Reader) error {
	file, err := os.CreateTemp("", "tarn-load-")
	if err != nil {
		return fmt.Errorf("cannot copy %s to a temporary file (TMPDIR says where): %w", in.name, err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	copied := make(chan error, 1) // A read from a pipe cannot be cancelled.
	go func() {
		_, err := io.Copy(file, r)
		copied <- err
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-copied:
		if err != nil {
			return fmt.Errorf("cannot copy %s to a temporary file: %w", in.name, err)
		}
	}
	in.close()
	if in.path, err = localPath(ctx, file.Name()); err != nil {
		return err
	}
	if in.spool, err = in.path.OpenLocal(); err == nil {
		in.size = in.spool.Size()
	}
	return err
}

func (in *input) close() {
	if in.spool != nil {
		_ = in.spool.Close()
	}
}

// open returns the file, which is open only while in use because a load may have thousands.
func (in *input) open() (file *storage.File, release func(), err error) {
	if in.spool != nil {
		return in.spool, func() {}, nil
	}
	file, err = in.path.OpenLocal()
	return file, func() { _ = file.Close() }, err
}

func (in *input) unreadable(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the compressed data is cut short")
	}
	return fmt.Errorf("cannot read %s: %w", in.name, err)
}

// content reads a file from its start, decompressed.
type content struct {
	*bufio.Reader
	compressed bool
	close      func()
}

// read adds to done, unless that is nil, the bytes of the file that it reads.
func (in *input) read(ctx context.Context, done *atomic.Int64) (*content, error) {
	file, release, err := in.open()
	if err != nil {
		return nil, err
	}
	c := &content{Reader: bufio.NewReaderSize(&fileReader{ctx: ctx, file: file, done: done}, bufferBytes), close: release}
	if c.compressed = c.startsWith(gzipMagic); c.compressed {
		inflated, err := gzip.NewReader(c.Reader)
		if err != nil {
			release()
			return nil, in.unreadable(err)
		}
		c.Reader = bufio.NewReaderSize(stickyReader{inflated, new(error)}, bufferBytes)
	}
	return c, nil
}

func (c *content) startsWith(magic string) bool {
	head, _ := c.Peek(len(magic)) // The next read meets any error again.
	return bytes.HasPrefix(head, []byte(magic))
}

// stickyReader repeats its first error, which a peek would otherwise use up.
type stickyReader struct {
	r   io.Reader
	err *error
}

func (s stickyReader) Read(p []byte) (n int, _ error) {
	if *s.err == nil {
		n, *s.err = s.r.Read(p)
	}
	return n, *s.err
}

type fileReader struct {
	ctx    context.Context
	file   *storage.File
	offset int64
	done   *atomic.Int64
}

func (r *fileReader) Read(p []byte) (int, error) {
	n := min(int64(len(p)), r.file.Size()-r.offset)
	if n == 0 {
		return 0, io.EOF
	} else if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if _, err := r.file.Read(r.ctx, r.offset, int(n), &p); err != nil {
		return 0, err
	}
	if r.offset += n; r.done != nil {
		r.done.Add(n)
	}
	return int(n), nil
}

// otherFormats are known by their first bytes, to be refused by name.
var otherFormats = [...]struct{ magic, name string }{
	{"PK\x03\x04", "a zip archive or a spreadsheet"}, {"\xd0\xcf\x11\xe0", "a spreadsheet"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd"}, {"BZh91AY", "compressed with bzip2"}, {"\xfd7zXZ", "compressed with xz"},
	{"Obj\x01", "an Avro file"}, {"ARROW1\x00", "an Arrow file"}, {"\xff\xff\xff\xff", "an Arrow stream"},
	{"PARE\x15", "an encrypted Parquet file"}, {gzipMagic, "compressed twice"},
}

// identify finds the format and layout of a file. known is nil for a table that does not exist yet.
func (l *loader) identify(ctx context.Context, in *input, known *columnIndex) (source, error) {
	c, err := in.read(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer c.close()
	format := l.Reading.Format
	// A Parquet file goes on with a page header, or with its footer if it has no rows.
	if format == "" && c.startsWith(parquetMagic+"\x15") {
		format = Parquet
	}
	for _, other := range otherFormats {
		if c.startsWith(other.magic) {
			return nil, fmt.Errorf("%s is %s; only CSV, TSV, JSON Lines and Parquet can be loaded, plain or gzip", in.name, other.name)
		}
	}
	if format == "" {
		format = formatOfName(in.name)
	}
	if format != Parquet {
		return l.openText(ctx, in, c, format, known)
	}
	if c.compressed {
		if err := in.fill(ctx, c); err != nil {
			return nil, err
		}
	}
	return l.openParquet(ctx, in)
}

func formatOfName(name string) Format {
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) {
	case ".csv":
		return CSV
	case ".json", ".jsonl", ".ndjson":
		return JSON
	case ".parquet":
		return Parquet
	default:
		return ""
	}
}

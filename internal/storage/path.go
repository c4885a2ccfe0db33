// Package storage reads and writes files on local disk, in S3 and in OSS.
//
// Every error is one line that starts with the path. errors.Is(err, fs.ErrNotExist) holds for a missing file or
// folder, but not for a missing bucket, which is a mistake in the settings.
package storage

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxWholeFile bounds what [Path.ReadAll] holds in memory.
const maxWholeFile = 1 << 30

// store is a kind of storage. Names are absolute, clean and separated by slashes.
type store interface {
	writableStore
	readAll(ctx context.Context, name string) ([]byte, error)
	exists(ctx context.Context, name string) (bool, error)
	list(ctx context.Context, name string) ([]Entry, error)
	open(name string, size int64) (object, error)
}

// Path names a file or folder. Paths that come from one [Open] are equal if they name the same thing.
type Path struct {
	s3     *s3Service
	bucket string // Empty on local disk.
	name   string
	owner  any
}

// Entry is a member of a folder.
type Entry struct {
	Name string
	Dir  bool
}

// Open returns the path of a folder or of a file:, s3://, s3a:// or oss:// URI. options has Paimon's keys, such as
// s3.endpoint. Nothing is read, and no request is made.
func Open(_ context.Context, location string, options map[string]string) (Path, error) {
	settings, err := parseOptions(options)
	if err != nil {
		return Path{}, err
	}
	if location == "" {
		return Path{}, errors.New("the location is empty")
	}
	if scheme, _ := splitScheme(location); scheme == "" {
		if location, err = filepath.Abs(location); err != nil {
			return Path{}, err
		}
	}
	return Path{s3: newS3Service(settings)}.Resolve(location)
}

// Resolve returns the path of an absolute URI, reached with p's options. As in Paimon, a % stands for itself.
func (p Path) Resolve(uri string) (Path, error) {
	scheme, rest := splitScheme(uri)
	authority := ""
	if after, ok := strings.CutPrefix(rest, "//"); ok && scheme != "" {
		authority, rest, _ = strings.Cut(after, "/")
		rest = "/" + rest
	}
	switch scheme {
	case "", "file":
		if authority != "" && authority != "localhost" {
			return Path{}, errors.New("a file: location cannot name a host; write file:///absolute/path")
		}
		if !filepath.IsAbs(rest) {
			return Path{}, fmt.Errorf("the location %q is not absolute", uri)
		}
		return Path{s3: p.s3.forScheme(false), owner: p.owner, name: path.Clean(filepath.ToSlash(rest))}, nil
	case "s3", "s3a", "oss":
		// The location is not echoed, as it may hold a password.
		if authority == "" || strings.ContainsAny(authority, "@:?") {
			return Path{}, errors.New("an object store's location is written s3://bucket/path or oss://bucket/path; the endpoint and credentials are options")
		}
		return Path{s3: p.s3.forScheme(scheme == "oss"), owner: p.owner, bucket: authority, name: path.Clean(rest)}, nil
	default:
		return Path{}, fmt.Errorf("the storage scheme %q is not supported; use a folder, file:, s3://, s3a:// or oss://", scheme)
	}
}

// splitScheme returns the scheme in lower case. It needs a slash after the colon, so a:b is a folder.
func splitScheme(uri string) (scheme, rest string) {
	scheme, _, ok := strings.Cut(uri, ":/")
	if !ok || len(scheme) < 2 || strings.Contains(scheme, "/") {
		return "", uri
	}
	return strings.ToLower(scheme), uri[len(scheme)+1:]
}

// Join returns a path below p. Names that come from outside the program go through [Path.Child].
func (p Path) Join(elem ...string) Path {
	p.name = path.Join(p.name, path.Join(elem...))
	return p
}

// Child returns a member of the folder p, and refuses a name that would lead anywhere else.
func (p Path) Child(name string) (Path, error) {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00"+string(filepath.Separator)) {
		return Path{}, fmt.Errorf("%s: %q is not a valid name in this folder", p, name)
	}
	p.name = strings.TrimSuffix(p.name, "/") + "/" + name
	return p, nil
}

// Parent returns the folder that holds p.
func (p Path) Parent() Path {
	p.name = path.Dir(p.name)
	return p
}

// Base returns the last element of p.
func (p Path) Base() string { return path.Base(p.name) }

// Within reports whether p is root or lies below it.
func (p Path) Within(root Path) bool {
	return p.bucket == root.bucket && p.inOSS() == root.inOSS() && strings.HasPrefix(p.name+"/", strings.TrimSuffix(root.name, "/")+"/")
}

// Remote reports whether each read of p costs a round trip.
func (p Path) Remote() bool { return p.bucket != "" }

func (p Path) inOSS() bool { return p.s3 != nil && p.s3.oss }

// String returns the absolute path, or the s3:// or oss:// URI.
func (p Path) String() string {
	if p.inOSS() {
		return "oss://" + p.bucket + p.name
	} else if p.Remote() {
		return "s3://" + p.bucket + p.name
	}
	return p.name
}

// ReadAll returns a whole file of at most 1 GiB.
func (p Path) ReadAll(ctx context.Context) ([]byte, error) {
	if err := announce(ctx, Call{Op: OpRead, Path: p}); err != nil {
		return nil, p.describe(err)
	}
	data, err := p.store().readAll(ctx, p.name)
	return data, p.describe(err)
}

// Exists reports whether p is a file or a folder.
func (p Path) Exists(ctx context.Context) (bool, error) {
	if err := announce(ctx, Call{Op: OpList, Path: p}); err != nil {
		return false, p.describe(err)
	}
	found, err := p.store().exists(ctx, p.name)
	return found, p.describe(err)
}

// List returns the members of a folder, ordered by name.
func (p Path) List(ctx context.Context) ([]Entry, error) {
	if err := announce(ctx, Call{Op: OpList, Path: p}); err != nil {
		return nil, p.describe(err)
	}
	entries, err := p.store().list(ctx, p.name)
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, p.describe(err)
}

func (p Path) store() store {
	if p.Remote() {
		return s3Store{service: p.s3, bucket: p.bucket}
	}
	return localStore{}
}

func (p Path) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", p, err)
}

func allocateWhole(size int64) ([]byte, error) {
	if size < 0 || size > maxWholeFile {
		return nil, fmt.Errorf("the file has %d bytes, and at most %d can be read whole", size, maxWholeFile)
	}
	return make([]byte, size), nil
}

package write

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/snapshot"
)

// hashSet maps hashes to buckets in about four bytes each. The upper half of a hash picks a sorted list of its lower
// half joined to its bucket.
type hashSet map[uint16][]uint32

func (s hashSet) find(hash uint32) (bucket int32, found bool) {
	list := s[uint16(hash>>16)]
	if at, _ := slices.BinarySearch(list, hash<<16); at < len(list) && list[at]>>16 == hash&math.MaxUint16 {
		return int32(uint16(list[at])), true
	}
	return 0, false
}

func (s hashSet) add(hash uint32, bucket int32) {
	list := s[uint16(hash>>16)]
	at, _ := slices.BinarySearch(list, hash<<16)
	s[uint16(hash>>16)] = slices.Insert(list, at, hash<<16|uint32(bucket))
}

func (s hashSet) all() iter.Seq2[uint32, int32] {
	return func(yield func(uint32, int32) bool) {
		for upper, list := range s {
			for _, item := range list {
				if !yield(uint32(upper)<<16|item>>16, int32(uint16(item))) {
					return
				}
			}
		}
	}
}

// hashFiles lists the hash indexes of each partition.
type hashFiles map[string][]*snapshot.IndexEntry

// listHashFiles leaves out those that an overwrite will remove.
func (w *Writer) listHashFiles(ctx context.Context, at *snapshot.Snapshot) (hashFiles, error) {
	files := hashFiles{}
	if w.job.Overwrite && len(w.job.Named) == 0 {
		return files, nil
	}
	entries, err := snapshot.Main(w.table.Path).IndexEntries(ctx, at)
	for _, e := range entries {
		if e.Type == snapshot.HashIndex {
			files[string(e.Partition)] = append(files[string(e.Partition)], e)
		}
	}
	return files, err
}

// assigner gives the keys of one partition their dynamic buckets.
type assigner struct {
	layout          *snapshot.Layout
	partition       []byte
	target, buckets int64
	limited         bool // Whether the last buckets may overflow.

	mu           sync.Mutex
	files        []*snapshot.IndexEntry
	stored, ours hashSet // stored is nil until it is read. ours has every hash that was given a bucket.
	sizes        map[int32]int64
	grown        map[int32]bool
	open         int32 // All buckets before it are full.
}

func newAssigner(s *shape, partition []byte) *assigner {
	options := s.schema.Options
	a := &assigner{
		layout: s.layout, partition: partition, ours: hashSet{}, buckets: math.MaxInt16,
		target: int64(max(options.Int("dynamic-bucket.target-row-num", 2_000_000), 1)),
	}
	if most := int64(options.Int("dynamic-bucket.max-buckets", -1)); most > 0 {
		a.buckets, a.limited = min(most, a.buckets), true
	}
	return a
}

func (a *assigner) read(ctx context.Context, files []*snapshot.IndexEntry) error {
	stored := hashSet{}
	a.sizes, a.grown, a.open = map[int32]int64{}, map[int32]bool{}, 0
	for _, e := range files {
		path, err := a.layout.IndexFile(e)
		if err != nil {
			return err
		}
		data, err := path.ReadAll(ctx)
		if err != nil {
			return err
		}
		if int64(len(data)) != 4*e.Rows || e.Bucket < 0 || e.Bucket > math.MaxInt16 {
			return fmt.Errorf("the hash index %s is damaged: it has %d bytes for %d keys of bucket %d", path, len(data), e.Rows, e.Bucket)
		}
		for a.sizes[int32(e.Bucket)] += e.Rows; len(data) > 0; data = data[4:] {
			hash := binary.BigEndian.Uint32(data)
			stored[uint16(hash>>16)] = append(stored[uint16(hash>>16)], hash<<16|uint32(e.Bucket))
		}
	}
	for _, list := range stored {
		slices.Sort(list)
	}
	a.files, a.stored = files, stored
	return nil
}

// assign replaces hashes with their buckets.
func (a *assigner) assign(ctx context.Context, files hashFiles, hashes []int32) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stored == nil {
		if err := a.read(ctx, files[string(a.partition)]); err != nil {
			return err
		}
	}
	for i, signed := range hashes {
		hash := uint32(signed)
		bucket, found := a.ours.find(hash)
		if !found {
			if bucket, found = a.stored.find(hash); !found {
				if bucket, err = a.choose(hash); err != nil {
					return err
				}
			}
			a.ours.add(hash, bucket)
		}
		hashes[i] = bucket
	}
	return nil
}

func (a *assigner) choose(hash uint32) (int32, error) {
	for int64(a.open) < a.buckets && a.sizes[a.open] >= a.target {
		a.open++
	}
	bucket := a.open
	if int64(bucket) == a.buckets && !a.limited {
		return 0, fmt.Errorf("a partition needs more than %d buckets; raise dynamic-bucket.target-row-num", a.buckets)
	} else if int64(bucket) == a.buckets {
		bucket = int32(int64(hash) % a.buckets)
	}
	a.sizes[bucket]++
	a.grown[bucket] = true
	return bucket, nil
}

// rebase moves to the index files of a later snapshot, and reports whether all our keys can keep their buckets.
func (a *assigner) rebase(ctx context.Context, files []*snapshot.IndexEntry) (bool, error) {
	if slices.EqualFunc(a.files, files, func(a, b *snapshot.IndexEntry) bool { return a.Name == b.Name }) {
		return true, nil
	}
	if err := a.read(ctx, files); err != nil {
		return false, err
	}
	for hash, bucket := range a.ours.all() {
		if theirs, found := a.stored.find(hash); !found {
			a.sizes[bucket]++
			a.grown[bucket] = true
		} else if theirs != bucket {
			return false, nil
		}
	}
	return true, nil
}

// write stores the whole index of each bucket that has new keys, and adds it to a list.
func (a *assigner) write(ctx context.Context, written *[]*snapshot.IndexEntry) error {
	const hashesAtOnce = 16 << 20
	for left := slices.Sorted(maps.Keys(a.grown)); len(left) > 0; {
		contents, count := map[int32][]byte{}, int64(0)
		for ; len(left) > 0 && count < hashesAtOnce; left = left[1:] {
			contents[left[0]], count = make([]byte, 0, 4*a.sizes[left[0]]), count+a.sizes[left[0]]
		}
		a.gather(contents)
		for bucket, data := range contents {
			path, err := a.layout.NewIndexFile(a.partition, int(bucket))
			if err == nil {
				err = path.WriteNew(ctx, data)
			}
			if err != nil {
				return err
			}
			*written = append(*written, &snapshot.IndexEntry{
				Partition: a.partition, Bucket: int(bucket), Type: snapshot.HashIndex, Name: path.Base(),
				Size: int64(len(data)), Rows: int64(len(data) / 4),
			})
		}
	}
	return nil
}

// gather appends to each of some buckets its hashes.
func (a *assigner) gather(contents map[int32][]byte) {
	add := func(hash uint32, bucket int32) {
		if data, wanted := contents[bucket]; wanted {
			contents[bucket] = binary.BigEndian.AppendUint32(data, hash)
		}
	}
	for hash, bucket := range a.stored.all() {
		add(hash, bucket)
	}
	for hash, bucket := range a.ours.all() {
		if _, found := a.stored.find(hash); !found {
			add(hash, bucket)
		}
	}
}

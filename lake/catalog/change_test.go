package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

var orders, fresh = Name{"shop", "orders"}, Name{"shop", "fresh"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func oneColumn(options snapshot.Options) *snapshot.Schema {
	return &snapshot.Schema{Fields: []types.Field{{Name: "id", Type: types.Of(types.Int)}}, Options: options}
}

func adding(column string) func(*tabledef.Draft) error {
	return func(d *tabledef.Draft) error { return d.AddColumn(tabledef.Path{column}, types.Of(types.Int)) }
}

// race runs work n times at once, and returns how often it succeeded.
func race(n int, work func(i int) error) int {
	var all sync.WaitGroup
	var successes atomic.Int32
	for i := range n {
		all.Go(func() {
			if work(i) == nil {
				successes.Add(1)
			}
		})
	}
	all.Wait()
	return int(successes.Load())
}

func TestConcurrentChangesAllCount(t *testing.T) {
	onBothStores(t, func(t *testing.T, top storage.Path) {
		const rivals = 8
		ctx, c := t.Context(), Filesystem(top.Join("new"))
		check(t, c.CreateDatabase(ctx, "shop"))
		if n := race(rivals, func(int) error { return errorOf(Create(ctx, c, fresh, oneColumn(nil), commit.Options{})) }); n != 1 {
			t.Errorf("the table was created %d times", n)
		}
		n := race(rivals, func(i int) error { return errorOf(Alter(ctx, c, fresh, commit.Options{}, adding(fmt.Sprint("c", i)))) })
		if schema, _, err := Definition(ctx, c, fresh); err != nil || n != rivals || len(schema.Fields) != rivals+1 || schema.HighestFieldID != rivals {
			t.Errorf("%d changes gave %+v, %v", n, schema, err)
		}
		check(t, c.DropTable(ctx, fresh))
		check(t, c.DropDatabase(ctx, "shop", false))
		if err := CheckDatabase(ctx, c, "shop"); !errors.Is(err, ErrMissing) {
			t.Errorf("got %v", err)
		}
	})
}

// before returns a hook that runs a rival just ahead of the first exclusive create.
func before(rival func()) func(storage.Call) error {
	once := sync.OnceFunc(rival)
	return func(call storage.Call) error {
		if call.Op == storage.OpCreateExclusive {
			once()
		}
		return nil
	}
}

func localCatalog(t *testing.T) (string, Catalog) {
	dir := filepath.Join(folder(t), "main")
	return dir, Filesystem(must(storage.Open(t.Context(), dir, nil)))
}

func TestRivalsCannotFoundOneGroupTwice(t *testing.T) {
	_, c := localCatalog(t)
	member := func(buckets, group string) *snapshot.Schema {
		return oneColumn(snapshot.Options{"bucket": buckets, "bucket-key": "id", "colocate_with": group})
	}
	founding := func(group string) func(storage.Call) error {
		return before(func() {
			must(Create(t.Context(), c, Name{"shop", "of_" + group}, member("2", group), commit.Options{}))
		})
	}
	if _, err := Create(storage.WithHook(t.Context(), founding("g")), c, fresh, member("3", "g"), commit.Options{}); err == nil {
		t.Error("a table joined a group with other buckets")
	}
	must(Create(t.Context(), c, fresh, member("3", ""), commit.Options{}))
	join := func(d *tabledef.Draft) error { return d.SetOption("colocate_with", "h") }
	if _, err := Alter(storage.WithHook(t.Context(), founding("h")), c, fresh, commit.Options{}, join); err == nil {
		t.Error("a table moved to a group with other buckets")
	}
	if groups := must(Groups(t.Context(), c)); len(groups) != 2 || len(groups[0].Tables)+len(groups[1].Tables) != 2 {
		t.Errorf("got %+v", groups)
	}
}

func TestAlterBringsNoDroppedTableBack(t *testing.T) {
	dir, c := localCatalog(t)
	ctx := storage.WithHook(t.Context(), before(func() { check(t, c.DropTable(t.Context(), orders)) }))
	if _, err := Alter(ctx, c, orders, commit.Options{}, adding("c")); err == nil {
		t.Error("a dropped table was altered")
	}
	if _, err := os.Stat(dir + "/shop.db/orders"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is there: %v", err)
	}
}

func TestDropFollowsNoLink(t *testing.T) {
	dir, c := localCatalog(t)
	outside := filepath.Dir(dir)
	files := func() []string { return must(fs.Glob(os.DirFS(outside), "stray/*/*")) }
	want := files()
	for link, target := range map[string]string{
		"shop.db/linked": "stray", "shop.db/orders/bucket-9": "stray", "shop.db/Events/tag": "stray/snapshot", "shop.db/again": "stray", "linked.db": ".",
	} {
		check(t, os.Symlink(filepath.Join(outside, target), filepath.Join(dir, link)))
	}
	check(t, c.DropTable(t.Context(), Name{"shop", "linked"}))
	check(t, c.DropTable(t.Context(), orders))
	check(t, c.DropDatabase(t.Context(), "linked", true))
	check(t, c.DropDatabase(t.Context(), "shop", true))
	if got := files(); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := must(c.Databases(t.Context())); !slices.Equal(got, []string{"shop-old"}) {
		t.Errorf("got the databases %q", got)
	}
}

func TestAFailedDropCanBeRepeated(t *testing.T) {
	for failAt := 0; ; failAt++ {
		dir, c := localCatalog(t)
		calls := 0
		err := c.DropTable(storage.WithHook(t.Context(), func(call storage.Call) error {
			if call.Op == storage.OpRemove && !call.Done {
				if calls++; calls > failAt {
					return errors.New("broken")
				}
			}
			return nil
		}), orders)
		if err == nil {
			if failAt < 3 {
				t.Errorf("only %d calls were made", failAt)
			}
			return
		}
		if _, err := Create(t.Context(), c, orders, oneColumn(nil), commit.Options{}); err == nil {
			t.Fatalf("call %d: a new table took over the old one's snapshots", failAt)
		}
		check(t, c.DropTable(t.Context(), orders))
		if _, err := os.Stat(dir + "/shop.db/orders"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("call %d: the folder is there: %v", failAt, err)
		}
	}
}

func TestWhatIsNotATableIsSpared(t *testing.T) {
	dir, c := localCatalog(t)
	ctx, stray := t.Context(), Name{"shop", "dropped"}
	if err := c.DropTable(ctx, stray); !errors.Is(err, ErrMissing) {
		t.Errorf("got %v", err)
	}
	must(Create(ctx, c, stray, oneColumn(nil), commit.Options{}))
	check(t, errors.Join(c.AbandonTable(ctx, stray), c.AbandonTable(ctx, orders), c.DropTable(ctx, orders), c.DropTable(ctx, Name{"shop", "Events"})))
	if err := c.DropDatabase(ctx, "shop", false); err == nil {
		t.Error("a database with files was dropped without CASCADE")
	}
	must(os.Stat(dir + "/shop.db/dropped/bucket-0/a"))
}

func TestObjectStoresRefuseARename(t *testing.T) {
	onBothStores(t, func(t *testing.T, top storage.Path) {
		c, from := Filesystem(top.Join("main")), map[bool]Name{false: orders, true: {"shop", "Events"}}[top.Remote()]
		err := Rename(t.Context(), c, from, Name{"shop", "new_" + from.Table}, commit.Options{})
		if _, _, missing := Definition(t.Context(), c, from); (err != nil) != top.Remote() || (missing == nil) != top.Remote() {
			t.Errorf("got %v, and then %v", err, missing)
		}
	})
}

func TestNoRenameBesideAStreamingJob(t *testing.T) {
	dir, c := localCatalog(t)
	latest := dir + "/shop.db/orders/snapshot/snapshot-3"
	text := regexp.MustCompile(`("commitIdentifier"|"timeMillis") : \d+`).ReplaceAll(must(os.ReadFile(latest)), fmt.Append(nil, "$1 : ", time.Now().UnixMilli()))
	check(t, os.WriteFile(latest, text, 0o600))
	if err := Rename(t.Context(), c, orders, fresh, commit.Options{}); err == nil || !strings.Contains(err.Error(), "streaming job") {
		t.Errorf("got %v", err)
	}
	check(t, Rename(t.Context(), c, orders, fresh, commit.Options{SoleWriter: true}))
}

package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage/s3test"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestWrittenFilesReadBackAndAreListed(t *testing.T) {
	onBothStores(t, pairs{"keep": ""}, func(t *testing.T, root Path) {
		ctx := t.Context()
		for i, size := range []int{0, 1, partSize, 2*partSize + 5} {
			folder, data := root.Join(fmt.Sprint(i), "p=a..", "q=%2F +é__0x41__"), noise(size)
			w := must(folder.Join("f").Create(ctx))
			for piece := range slices.Chunk(data, 3<<20) {
				must(w.Write(piece))
			}
			succeed(t, w.Close())
			w.Abort()
			listed := must(folder.ListDetails(ctx))
			if len(listed) != 1 || listed[0].Size != w.Size() || time.Since(listed[0].Modified).Abs() > time.Hour {
				t.Errorf("listed %v", listed)
			}
			if !bytes.Equal(must(folder.Join("f").ReadAll(ctx)), data) {
				t.Errorf("%d bytes came back changed", size)
			}
		}
	})
}

func TestAFaultInAWriterLeavesNoFile(t *testing.T) {
	onBothStores(t, pairs{"keep": ""}, func(t *testing.T, root Path) {
		for n := 0; n < 6; n++ {
			calls := 0
			ctx := WithHook(t.Context(), func(Call) error {
				if calls++; calls > n {
					return errors.New("injected")
				}
				return nil
			})
			wantError(t, root.Join("f").WriteNew(ctx, []byte("x")), "/f: injected")
			if got := must(root.List(t.Context())); len(got) != 1 {
				t.Errorf("fault %d left %v", n, got)
			}
		}
	})
}

func TestOneOfManyCreatesWins(t *testing.T) {
	onBothStores(t, pairs{"keep": ""}, func(t *testing.T, root Path) {
		var group sync.WaitGroup
		var winners atomic.Int32
		file := root.Join("new", "f")
		for i := range 16 {
			group.Go(func() {
				if err := file.CreateExclusive(t.Context(), []byte{byte(i)}); err == nil {
					winners.Or(1 << i)
				} else if !errors.Is(err, fs.ErrExist) || errors.Is(err, ErrUncertain) {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if stored := must(file.ReadAll(t.Context()))[0]; winners.Load() != 1<<stored {
			t.Errorf("%d is stored, and %b won", stored, winners.Load())
		}
		succeed(t, file.Replace(t.Context(), []byte("again")))
		if got := must(file.Parent().List(t.Context())); len(got) != 1 || string(must(file.ReadAll(t.Context()))) != "again" {
			t.Errorf("the folder has %v", got)
		}
	})
}

func TestAnExclusiveCreateKnowsItsOwnEarlierAttempt(t *testing.T) {
	server, root := serve(t, pairs{"taken": "theirs"})
	ctx, ours := t.Context(), []byte("ours")
	for name, fault := range map[string]s3test.Fault{
		"lost":     s3test.ServedThen(s3test.Reset),
		"error":    s3test.ServedThen(s3test.Status(http.StatusInternalServerError, "InternalError")),
		"conflict": s3test.Status(http.StatusConflict, "ConditionalRequestConflict"),
	} {
		failFirst(server, 2, fault)
		succeed(t, root.Join(name).CreateExclusive(ctx, ours))
		failFirst(server, 2, fault)
		if err := root.Join("taken").CreateExclusive(ctx, ours); !errors.Is(err, fs.ErrExist) || errors.Is(err, ErrUncertain) {
			t.Errorf("%s: a rival's file gives %v", name, err)
		}
	}
	// First the put fails throughout, and then only the read that would settle it.
	for _, served := range []int{0, 1} {
		puts := 0
		server.Inject(func(r s3test.Request) s3test.Fault {
			if puts++; r.Method == http.MethodPut && puts == 2 && served == 1 {
				return nil
			}
			return s3test.ServedThen(s3test.Reset)
		})
		if err := root.Join(fmt.Sprint(served)).CreateExclusive(ctx, ours); !errors.Is(err, ErrUncertain) || errors.Is(err, fs.ErrExist) {
			t.Errorf("got %v", err)
		}
	}
	failFirst(server, 1, s3test.Status(http.StatusForbidden, "AccessDenied"))
	if err := root.Join("denied").CreateExclusive(ctx, ours); err == nil || errors.Is(err, ErrUncertain) {
		t.Errorf("a refusal gives %v", err)
	}
}

func TestAStoreMustProveThatItRejectsASecondCreate(t *testing.T) {
	for name, prepare := range map[string]func(*s3test.Server){
		"rejects": func(*s3test.Server) {},
		"ignores": (*s3test.Server).IgnoreConditions,
		"cannot":  func(s *s3test.Server) { failFirst(s, 1, s3test.Status(http.StatusNotImplemented, "NotImplemented")) },
	} {
		server, root := serve(t, nil)
		prepare(server)
		for range 2 {
			if got := must(root.RejectsSecondCreate(t.Context())); got != (name == "rejects") {
				t.Errorf("%s: got %v", name, got)
			}
		}
		if len(server.Requests()) > 3 || server.Names(t) != nil {
			t.Errorf("%s: sent %v, and left %v", name, server.Requests(), server.Names(t))
		}
	}
}

func TestAnUploadOutlastsALostReplyToEachRequest(t *testing.T) {
	server, root := serve(t, nil)
	requests, data := 0, noise(partSize+1)
	server.Inject(func(s3test.Request) s3test.Fault {
		if requests++; slices.Contains([]int{1, 3, 5, 7}, requests) {
			return s3test.ServedThen(s3test.Reset)
		}
		return nil
	})
	succeed(t, root.Join("f").WriteNew(t.Context(), data))
	if !bytes.Equal(must(os.ReadFile(server.Dump(t)+"/f")), data) {
		t.Error("the file came back changed")
	}
}

func TestAnUploadIsStreamedAndCanBeAborted(t *testing.T) {
	server, root := serve(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	w := must(root.Join("f").Create(ctx))
	for range 5 {
		must(w.Write(make([]byte, partSize/2+1)))
	}
	if u := w.upload.(*s3Upload); cap(u.filling) > partSize || cap(u.spare) > partSize {
		t.Errorf("it holds %d and %d bytes", cap(u.filling), cap(u.spare))
	}
	cancel()
	wantError(t, w.Close(), "canceled")
	aborted := slices.ContainsFunc(server.Requests(), func(r s3test.Request) bool { return r.Multipart && r.Method == http.MethodDelete })
	if !aborted || server.Names(t) != nil {
		t.Errorf("sent %v, and left %v", server.Requests(), server.Names(t))
	}
}

func TestRemovalKeepsNeighboursAndParents(t *testing.T) {
	onBothStores(t, pairs{"a.db/t/x/1": "", "a.db/t/2": "", "a.db/t2/3": "", "b.db/t/4": ""}, func(t *testing.T, root Path) {
		ctx := t.Context()
		succeed(t, root.Join("a.db/t/empty").MakeFolder(ctx))
		succeed(t, errors.Join(root.Join("a.db").MakeFolder(ctx), root.Join("c.db").MakeFolder(ctx)))
		for _, name := range []string{"a.db/t", "b.db/t", "b.db/absent"} {
			succeed(t, root.Join(name).RemoveAll(ctx))
		}
		succeed(t, root.Join("absent").Remove(ctx))
		for folder, want := range map[string][]Entry{
			"": {{"a.db", true}, {"b.db", true}, {"c.db", true}}, "a.db": {{"t2", true}}, "b.db": nil, "c.db": nil,
		} {
			if got := must(root.Join(folder).List(ctx)); !slices.Equal(got, want) {
				t.Errorf("%q has %v", folder, got)
			}
		}
		wantError(t, root.Join("../../../../../../../../..").RemoveAll(WithHook(ctx, func(Call) error { return errors.New("tried") })), "the root")
	})
}

func TestLinksDoNotLeadRemovalOrAWalkOutside(t *testing.T) {
	dir := folderOf(t, pairs{"table/f": "", "outside/precious": ""})
	succeed(t, os.Symlink(dir+"/outside", dir+"/table/link"))
	table := must(Open(t.Context(), dir+"/table", nil))
	if got := must(table.ListDetails(t.Context())); got[1].Dir {
		t.Errorf("listed %v", got)
	}
	succeed(t, table.RemoveAll(t.Context()))
	must(os.Stat(dir + "/outside/precious"))
}

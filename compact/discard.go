package compact

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/serac-go/serac/internal/ordered"
	"github.com/serac-go/serac/io"
	"github.com/serac-go/serac/manifest"
	"github.com/serac-go/serac/table"
)

// Discard removes those files of the outputs that no snapshot of the table has,
// and returns how many they were. Call it once [Commit] has succeeded, failed or
// been given up: not while it may be running, and not after [ErrUnknownOutcome].
func Discard(ctx context.Context, target Target, outputs []*Output) (int, error) {
	if len(outputs) == 0 {
		return 0, nil
	}
	job, err := jobOf(outputs)
	if err != nil {
		return 0, err
	}
	tbl, err := load(ctx, target)
	if err == nil {
		err = job.checkTable(tbl)
	}
	if err != nil {
		return 0, err
	}
	unused := map[string]bool{}
	for _, o := range outputs {
		for _, path := range o.Paths() {
			unused[path] = true
		}
	}
	if err := job.eachLaterFile(ctx, tbl, func(f *manifest.DataFile) { delete(unused, f.Path) }); err != nil {
		return 0, err
	}
	return len(unused), remove(ctx, tbl.IO(), slices.Collect(maps.Keys(unused)))
}

// eachLaterFile calls use with at least the data files that any snapshot has
// gained since the job was planned.
func (j job) eachLaterFile(ctx context.Context, tbl *table.Table, use func(*manifest.DataFile)) error {
	earlier, seen := map[int64]bool{}, map[string]bool{}
	planned, _ := tbl.History().ByID(j.SnapshotID)
	for snap := range tbl.History().Ancestors(planned) {
		earlier[snap.ID] = true
	}
	for snap := range tbl.History().All() {
		if earlier[snap.ID] {
			continue
		}
		manifests, err := manifest.List(ctx, tbl, snap)
		for i := 0; i < len(manifests) && err == nil; i++ {
			if m := &manifests[i]; !m.Deletes && !seen[m.Path] && !earlier[m.AddedSnapshotID] {
				seen[m.Path] = true
				err = eachLive(ctx, tbl, m, func(_ *manifest.Reader, f *manifest.DataFile) { use(f) })
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const (
	// requestsAtOnce is for work that waits on the store, and not on a core.
	requestsAtOnce = 16
	// removalTimeout is for each file, once the caller's context is done.
	removalTimeout = time.Minute
)

// remove deletes files that the table does not have, even if ctx is done.
func remove(ctx context.Context, fileIO *io.FileIO, paths []string) error {
	return deleteEach(ctx, paths, fileIO.Delete)
}

// undo is remove for the files that fileIO was asked to create. Those outside its
// confinement never came to be.
func undo(ctx context.Context, fileIO *io.FileIO, paths []string) error {
	return deleteEach(ctx, paths, func(ctx context.Context, path string) error {
		if err := fileIO.Delete(ctx, path); !errors.Is(err, io.ErrConfined) {
			return err
		}
		return nil
	})
}

func deleteEach(ctx context.Context, paths []string, deleteFile func(context.Context, string) error) error {
	var g errgroup.Group
	g.SetLimit(requestsAtOnce)
	errs := make([]error, len(paths))
	for i, path := range paths {
		g.Go(func() (err error) {
			defer func() { errs[i] = err }()
			defer ordered.Recover(&err)
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalTimeout)
			defer cancel()
			return deleteFile(ctx, path)
		})
	}
	if first := g.Wait(); first != nil {
		left := len(slices.DeleteFunc(errs, func(err error) bool { return err == nil }))
		return errors.Join(fmt.Errorf("%d files that the table does not use could not be removed", left), first)
	}
	return nil
}

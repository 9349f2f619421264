package compact

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/serac-go/serac/catalog"
	"github.com/serac-go/serac/internal/operation"
	"github.com/serac-go/serac/internal/ordered"
	"github.com/serac-go/serac/manifest"
	"github.com/serac-go/serac/table"
)

// transaction is all the attempts to commit some outputs as one snapshot.
type transaction struct {
	*config
	target  Target
	job     job
	outputs []*Output

	surveyor surveyor
	writer   *snapshotWriter
	// table is the newest version that has been loaded.
	table *table.Table
	// offered is the last change that went to the target, and used the files of
	// its snapshot. Earlier ones are certain not to have been applied.
	offered  *change
	used     []string
	attempts int
}

func newTransaction(cfg *config, target Target, job job, outputs []*Output) *transaction {
	t := &transaction{
		config: cfg, target: target, job: job, outputs: outputs, writer: newSnapshotWriter(1 + rand.Int64N(math.MaxInt64)),
		surveyor: surveyor{job: job, watched: map[string]bool{}, digests: map[manifestKey]*digest{}, covered: map[string][]string{}},
	}
	for _, o := range outputs {
		for _, in := range o.doc.Inputs {
			t.surveyor.watched[in.Path] = true
		}
		for _, f := range o.doc.Files {
			t.surveyor.watched[f.Path] = true
		}
	}
	return t
}

// run commits, and returns the change that was made, which may be empty. Unless
// the outcome is unknown, it removes the metadata that it wrote in vain.
func (t *transaction) run(ctx context.Context) (*change, error) {
	ctx, end := operation.Start(ctx, "serac.commit", slog.String("table", t.job.Location))
	c, err := t.retry(ctx)
	end(err, slog.Int("attempts", t.attempts))
	if errors.Is(err, ErrUnknownOutcome) || t.table == nil {
		return nil, err
	}
	if err != nil || c.empty() {
		t.used = nil
	}
	// Such a leftover is small, and no reason to fail a commit that was made.
	if left := undo(ctx, t.table.IO(), t.writer.unused(t.used)); err != nil {
		return nil, errors.Join(err, left)
	}
	return c, nil
}

func (t *transaction) retry(ctx context.Context) (*change, error) {
	tbl, err := load(ctx, t.target)
	if err != nil {
		return nil, err
	}
	t.table = tbl
	policy, err := newRetryPolicy(tbl.Properties())
	if err != nil {
		return nil, err
	}
	if err := t.checkFiles(ctx); err != nil {
		return nil, err
	}
	for {
		base := t.table
		c, err := t.attempt(ctx)
		switch {
		case err == nil || c == nil:
			return c, err
		case !errors.Is(err, catalog.ErrConflict) && errors.Is(err, catalog.ErrNotCommitted):
			return nil, err
		case !errors.Is(err, catalog.ErrConflict):
			return t.settle(ctx, policy, err)
		}
		// A proxy that sent the commit twice makes a success look like a conflict,
		// so not even the last attempt is given up without a look at the table.
		policy.pause(ctx)
		if landed, loadErr := t.landed(ctx); landed {
			return c, nil
		} else if loadErr != nil {
			return t.settle(ctx, policy, errors.Join(err, loadErr))
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if !policy.again(t.table.MetadataLocation() != base.MetadataLocation()) {
			return nil, fmt.Errorf("gave up after %d attempts: %w", policy.attempts, err)
		}
	}
}

// checkFiles makes sure that the new files are there. They may have been
// discarded, or written to another machine's disk.
func (t *transaction) checkFiles(ctx context.Context) error {
	var files []newFile
	for _, o := range t.outputs {
		files = append(files, o.doc.Files...)
	}
	check := func(ctx context.Context, f newFile) (struct{}, error) {
		size, err := t.table.IO().NewInputFile(f.Path).Size(ctx)
		if err == nil && size != f.Size {
			err = fmt.Errorf("%s has %d bytes, but %d were written", f.Path, size, f.Size)
		}
		return struct{}{}, err
	}
	for _, err := range ordered.Map(ctx, slices.Values(files), storeWindow, check) {
		if err != nil {
			return fmt.Errorf("new data file: %w", err)
		}
	}
	return nil
}

// attempt validates the outputs against t.table, and offers the target a snapshot
// on top of it. If it fails before that, the change is nil.
func (t *transaction) attempt(ctx context.Context) (*change, error) {
	t.attempts++
	head, err := t.job.head(t.table)
	if err != nil {
		return nil, err
	}
	s, err := t.surveyor.survey(ctx, t.table, head)
	if err != nil {
		return nil, err
	}
	c, err := t.changeOf(ctx, s)
	if err != nil || c.empty() {
		return c, err
	}
	snap, used, err := t.writer.write(ctx, s, c)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	t.offered, t.used = c, used
	return c, t.target.Commit(ctx, t.table, t.job.Branch, snap)
}

func (t *transaction) changeOf(ctx context.Context, s *survey) (*change, error) {
	sequence := t.job.SequenceNumber
	if !t.startingSequence {
		sequence = manifest.Unknown
	}
	c := newChange()
	for _, o := range t.outputs {
		if s.isCommitted(o) {
			continue
		}
		switch r, err := s.validate(ctx, o, sequence); {
		case errors.Is(err, errOvertaken):
			c.overtaken[o] = fmt.Errorf("group %d was left out: %w", o.doc.Index, err)
		case err != nil:
			return nil, err
		default:
			c.include(r)
		}
	}
	if c.empty() && !t.removeDangling {
		return c, nil
	}
	dropped, err := s.dangling(ctx, c, t.removeDangling)
	if err != nil {
		return nil, err
	}
	for _, d := range dropped {
		c.dropped[listingOf(d)] = append(c.dropped[listingOf(d)], d)
	}
	return c, nil
}

const reloadTimeout = time.Minute

// landed loads the table, even if ctx is done, and looks for the snapshot or, as it
// may have expired already, for a child of it.
func (t *transaction) landed(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reloadTimeout)
	defer cancel()
	tbl, err := load(ctx, t.target)
	if err != nil {
		return false, err
	}
	t.table = tbl
	for snap := range tbl.History().All() {
		if snap.ID == t.writer.id || (snap.ParentID != nil && *snap.ParentID == t.writer.id) {
			return true, nil
		}
	}
	return false, nil
}

// settlingLooks is how often the table is loaded after an unclear answer.
const settlingLooks = 3

// settle looks for a snapshot whose commit had no clear answer. Not finding it
// proves nothing, since the request may still be on its way.
func (t *transaction) settle(ctx context.Context, policy *retryPolicy, cause error) (*change, error) {
	for look := range settlingLooks {
		if look > 0 {
			policy.pause(ctx)
		}
		if landed, _ := t.landed(ctx); landed {
			return t.offered, nil
		}
	}
	// The cause is not wrapped: it may match errors that promise the opposite.
	return nil, fmt.Errorf("%w: if the table has or gets snapshot %d it succeeded, and its files have been kept: %s",
		ErrUnknownOutcome, t.writer.id, cause.Error())
}

func load(ctx context.Context, target Target) (*table.Table, error) {
	if target == nil {
		return nil, errors.New("compact: the target is nil")
	}
	tbl, err := target.Load(ctx)
	if err != nil {
		return nil, err
	} else if _, to := tbl.IO().Relocation(); to != "" {
		return nil, errRelocated
	}
	return tbl, nil
}

package reader

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/serac-go/serac/internal/budget"
	"github.com/serac-go/serac/internal/column"
	"github.com/serac-go/serac/internal/fetch"
	"github.com/serac-go/serac/manifest"
	"github.com/serac-go/serac/scan"
)

// ErrOverBudget is wrapped by the error for work that cannot fit in a [Budget].
var ErrOverBudget = budget.ErrExceeded

// Budget bounds the memory of the readers that are given it, together: what they fetch,
// the pages and dictionaries that they decode, their loaded deletes, and their batches
// up to the current one. It is safe for concurrent use.
//
// Readers fetch less far ahead, make smaller batches and take turns in order to stay
// within it. A reader fails with [ErrOverBudget] if one row group and its deletes do
// not fit, or if it has waited 30 seconds for memory that is held only by readers that
// nobody is reading from.
//
// Work starts when its estimate fits. If it then needs more, the budget is overdrawn
// and other work waits. Planning, an io.Cache and retained batches are not counted.
type Budget struct{ shared *budget.Budget }

// NewBudget returns a budget of the given number of bytes.
func NewBudget(bytes int64) *Budget { return &Budget{budget.New(bytes)} }

// Used returns how many bytes are taken.
func (b *Budget) Used() int64 { return b.shared.Used() }

// WithBudget keeps the reader's memory within b. With none, or nil, a whole scan fetches up to
// 256 MiB ahead, and keeps all the deletes that it loads.
func WithBudget(b *Budget) Option { return func(c *config) { c.budget = b } }

// share returns a part of the budget, or unbounded if that is less.
func (c *config) share(divisor, unbounded int64) int64 {
	if c.budget == nil {
		return unbounded
	}
	return min(max(c.budget.shared.Limit()/divisor, 1), unbounded)
}

// How a budget is divided. The rest is for pages, dictionaries and deletes.
func (c *config) groupFetchBytes() int64 { return c.share(4, bytesAhead) }
func (c *config) openAheadBytes() int64  { return c.share(8, math.MaxInt64) }
func (c *config) batchBytes() int64      { return c.share(8*batchesHeld, maxBatchBytes) }

// batchesHeld is the most batches of one row group that exist at a time, with a budget:
// one being made, one with the consumer, and those that wait between them.
const batchesHeld, batchesQueued = 2 + batchesQueued, 2

// What a deleted row is taken to need until it has been loaded.
const positionBytes, keyBytes = 4, 64

// vectorFactor is how many times its stored size a deletion vector takes to load.
const vectorFactor = 2

// openCost estimates the memory that opening a split takes.
func (q *query) openCost(split scan.Split) int64 {
	if q.account == nil {
		return 0
	}
	file := split.File
	cost := fetch.TailSize(q.io.NewInputFile(file.Path), file.Size)
	if file.Format == manifest.Avro {
		cost += min(max(file.Size, 0), q.groupFetchBytes()) // to walk its blocks
	}
	with, without := q.snapshotsOf(split)
	for i, run := range slices.Concat(split.Deletes, split.DeletedBy) {
		if i == len(split.Deletes) {
			with = without
		}
		if q.deletes.has(q.scopeKeyOf(run[0], with)) {
			continue
		}
		for _, f := range run {
			rows := min(max(f.RecordCount, 0), math.MaxInt32)
			switch {
			case f.Content == manifest.EqualityDeletes:
				cost += rows * keyBytes
			case f.IsDeletionVector():
				cost += vectorFactor * min(max(f.ContentSize, 0), math.MaxInt32)
			default:
				cost += rows * positionBytes
			}
		}
	}
	return cost
}

// appetite is the most working memory that one of a query's row groups has taken so far.
type appetite struct {
	mu sync.Mutex
	// largest is the stored size of the largest of those groups.
	bytes, largest int64
}

// decodeCost estimates the memory that decoding p takes, besides what is fetched ahead.
func (p *part) decodeCost() int64 {
	// A column has a page at a time, and often a dictionary.
	const columnBytes = 3 << 19
	batches := min(batchesHeld*int64(p.window), p.Rows) * p.rowBytes
	cost := min(int64(len(p.stored))*columnBytes, p.Rows*p.rowBytes) + batches + p.plan.WindowBytes()
	p.appetite.mu.Lock()
	defer p.appetite.mu.Unlock()
	if seen := p.appetite.largest; seen > 0 && p.bytes >= seen/2 && p.bytes <= 2*seen {
		return p.appetite.bytes
	}
	return cost
}

// lease waits until there is room to fetch and decode p.
func (p *part) lease(ctx context.Context) (*budget.Lease, error) {
	if p.account == nil || p.ofDeletes {
		return p.account.Take(budget.Work), nil
	}
	lease, err := p.account.Wait(ctx, p.plan.Bytes()+p.decodeCost())
	if err != nil && ctx.Err() == nil {
		err = p.wrap(err)
	}
	return lease, err
}

// metering is what a batcher keeps track of for a budget.
type metering struct {
	meter *budget.Meter
	// fetched is the part of the meter's total that was fetched ahead.
	fetched int
	// batchesCharged is for the current part, and batches counts those made of it.
	batchesCharged, batches int
	// mostRows bounds a window, once one has been measured.
	mostRows int
}

// firstRows is the size of a window while nothing is known of its rows. A footer does
// not tell how long the strings of a dictionary are.
const firstRows = 64

// boundWindow returns how many of count rows to decode at once.
func (b *batcher) boundWindow(count int) int {
	if b.meter == nil {
		return count
	}
	return min(count, cmp.Or(b.mostRows, firstRows))
}

// measure charges for the arrays of the current window, and sizes the next by them.
func (b *batcher) measure() error {
	if b.meter == nil {
		return nil
	}
	size := 1
	for _, data := range b.arrays {
		if data != nil {
			size += column.Size(data)
		}
	}
	fitting := b.batchBytes() * int64(b.rows.Count) / int64(size)
	b.mostRows, b.batches = int(min(max(fitting, 1), 16*int64(cmp.Or(b.mostRows, firstRows)), maxBatchSize)), b.batches+1
	return b.meter.Raise(&b.batchesCharged, min(b.batches, batchesHeld)*size)
}

// learn notes what the current part has taken, for the estimates of later ones.
func (b *batcher) learn() {
	if b.meter == nil {
		return
	}
	a := &b.appetite
	a.mu.Lock()
	defer a.mu.Unlock()
	a.bytes, a.largest = max(a.bytes, b.meter.Total()-int64(b.fetched)), max(a.largest, b.bytes)
	b.metering = metering{mostRows: b.mostRows}
}

// Package budget shares a number of bytes between readers.
//
// Work waits for room before it starts, by an estimate, and never after: what it turns
// out to need beyond that is charged at once, and holds up other work instead. So
// whatever has started can finish, and waiting cannot deadlock on work. It can on a
// consumer, such as one that reads two readers in turn, and that ends in an error.
//
// A nil *Account, *Lease or *Meter stands for no budget, and allows everything.
package budget

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// ErrExceeded is wrapped by the error for work that does not fit.
var ErrExceeded = errors.New("over the memory budget")

// patience is how long a reader waits for memory while nothing that holds it moves.
const patience = 30 * time.Second

// Budget is safe for concurrent use, as are its accounts and leases.
type Budget struct {
	limit int64

	mu sync.Mutex
	// used counts the leases that are in use, and shared those of kind Shared among
	// them. Idle ones count only in cached.
	used, shared, cached int64
	idle                 list.List // of *Lease, the oldest first
	accounts             map[*Account]bool
	working              int // leases of kind Work
	waiters              []*waiter
	// moves counts the events that may lead to memory being freed.
	moves int
	// evicted holds the calls to make once mu is unlocked.
	evicted []func()
}

// New returns a budget of the given number of bytes.
func New(limit int64) *Budget { return &Budget{limit: limit, accounts: map[*Account]bool{}} }

// Limit returns the budget's size.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns how much is leased.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used + b.cached
}

// unlock ends a change: it lets in the waiters that now fit, and makes room for them.
func (b *Budget) unlock() {
	// A waiter that does not fit holds up none behind it: its consumer may be theirs too.
	for _, ahead := range []bool{false, true} {
		for i := 0; i < len(b.waiters); i++ {
			if w := b.waiters[i]; (w.account.working > 0) == ahead {
				if w.lease = w.account.admit(w.bytes, ahead); w.lease != nil {
					close(w.granted)
					b.waiters, i = slices.Delete(b.waiters, i, i+1), i-1
				}
			}
		}
	}
	for b.used+b.cached > b.limit && b.idle.Len() > 0 {
		oldest, _ := b.idle.Front().Value.(*Lease)
		oldest.dropIdle()
	}
	evicted := b.evicted
	b.evicted = nil
	b.mu.Unlock()
	for _, forget := range evicted {
		forget()
	}
}

// Account is one reader's use of a budget.
type Account struct {
	budget  *Budget
	leases  map[*Lease]bool
	working int
	// asking says that the consumer is waiting for the reader, and asked how often it has.
	asking bool
	asked  int
}

// Open returns a new account.
func (b *Budget) Open() *Account { return &Account{budget: b, leases: map[*Lease]bool{}} }

// Close ends all the account's leases, whatever references they have. Its work must
// have stopped.
func (a *Account) Close() {
	if a == nil {
		return
	}
	a.budget.mu.Lock()
	defer a.budget.unlock()
	for l := range a.leases {
		l.end()
	}
}

// Asking says whether the reader's consumer is waiting for a batch.
func (a *Account) Asking(asking bool) {
	if a == nil {
		return
	}
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	if a.asking, a.asked = asking, a.asked+1; a.working > 0 {
		a.budget.moves++
	}
}

// admit returns a lease for work if there is room, and otherwise nil.
func (a *Account) admit(bytes int64, ahead bool) *Lease {
	b := a.budget
	free := b.limit - b.used
	switch {
	case ahead:
		// Work ahead of need leaves room for readers that have none under way.
		starving := slices.ContainsFunc(b.waiters, func(w *waiter) bool { return w.account.working == 0 })
		if starving || bytes > free-(b.limit-b.shared)/4 {
			return nil
		}
	case bytes > free:
		// With no work anywhere, no more room will come, and the estimate may be too high.
		// Readers that hold something go first, since they can give it up by finishing.
		if b.working > 0 || (len(a.leases) == 0 && b.used > 0) {
			return nil
		}
		bytes = max(free, 0)
	}
	return a.newLease(Work, bytes)
}

// TryAhead returns a lease for work that the reader can do without, or nil if there is
// no room to spare.
func (a *Account) TryAhead(bytes int64) *Lease {
	a.budget.mu.Lock()
	defer a.budget.unlock()
	return a.admit(bytes, true)
}

// Take returns an empty lease without waiting, for a part of work that has been admitted.
func (a *Account) Take(kind Kind) *Lease {
	if a == nil {
		return nil
	}
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	return a.newLease(kind, 0)
}

type waiter struct {
	account *Account
	bytes   int64
	granted chan struct{} // closed once lease is set
	lease   *Lease
}

// Wait returns a lease for work of about the given size, once there is room.
func (a *Account) Wait(ctx context.Context, bytes int64) (*Lease, error) {
	if a == nil {
		return nil, nil
	}
	b, w := a.budget, &waiter{account: a, bytes: bytes, granted: make(chan struct{})}
	b.mu.Lock()
	b.waiters = append(b.waiters, w)
	moves := b.moves + a.asked
	b.unlock()
	tick := time.NewTicker(patience)
	defer tick.Stop()
	for {
		select {
		case <-w.granted:
			return w.lease, nil
		case <-ctx.Done():
		case <-tick.C:
		}
		b.mu.Lock()
		err := ctx.Err()
		if err == nil && moves == b.moves+a.asked && a.stuck() {
			err = fmt.Errorf("%w of %d bytes: it needs %d, and %d are held by readers that have not been read from for %v",
				ErrExceeded, b.limit, bytes, b.used, patience)
		}
		failed := err != nil && w.lease == nil
		if moves = b.moves + a.asked; failed {
			b.waiters = slices.DeleteFunc(b.waiters, func(other *waiter) bool { return other == w })
		}
		if b.unlock(); failed {
			return nil, err
		}
	}
}

// stuck reports whether a's consumer is waiting, and only consumers that are not could
// free any memory.
func (a *Account) stuck() bool {
	for other := range a.budget.accounts {
		if other.working > 0 && other.asking {
			return false
		}
	}
	return a.asking
}

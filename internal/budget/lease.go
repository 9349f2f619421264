package budget

import (
	"container/list"
	"fmt"
	"slices"
)

// Kind says how a lease comes to end.
type Kind uint8

const (
	// Work ends as its reader's consumer takes batches.
	Work Kind = iota
	// Parked ends only after more work, as an open file's does.
	Parked
	// Shared is for deletes, which may serve any number of readers.
	Shared
)

// Lease is some of a budget. It starts with one reference.
type Lease struct {
	budget *Budget
	// account is nil for a lease that is kept when it is idle.
	account *Account
	kind    Kind
	bytes   int64
	refs    int
	ended   bool
	// uses holds the leases that it has a reference to.
	uses []*Lease

	forget func()
	place  *list.Element // among the idle
}

func (a *Account) newLease(kind Kind, bytes int64) *Lease {
	l := &Lease{budget: a.budget, account: a, kind: kind, refs: 1}
	a.leases[l], a.budget.accounts[a] = true, true
	l.countAsWork(1)
	l.charge(bytes)
	return l
}

func (l *Lease) countAsWork(n int) {
	if l.kind == Work {
		l.account.working += n
		l.budget.working += n
	}
}

func (l *Lease) charge(bytes int64) {
	l.bytes += bytes
	if l.budget.used += bytes; l.kind == Shared {
		l.budget.shared += bytes
	}
}

// Grow charges more bytes without waiting. It fails if the reader would not fit even
// with all other work done, and the bytes are charged all the same.
func (l *Lease) Grow(bytes int64) error {
	if l == nil {
		return nil
	}
	return l.account.Grow(l, bytes)
}

// Grow is [Lease.Grow] for a result of [Lease.Share] that a uses.
func (a *Account) Grow(l *Lease, bytes int64) error {
	if a == nil {
		return nil
	}
	a.budget.mu.Lock()
	defer a.budget.unlock()
	return a.grow(l, bytes)
}

func (a *Account) grow(l *Lease, bytes int64) error {
	if l.ended {
		return nil
	}
	l.charge(bytes)
	b, work := a.budget, l.bytes
	if l.kind == Shared {
		work = 0
	}
	if work+b.shared <= b.limit {
		return nil
	}
	// One reader's deletes must not fail the others, so only those that have more than
	// their share give way.
	switch deletes := a.shared(); {
	case l.kind != Shared && work+deletes > b.limit:
		return fmt.Errorf("%w of %d bytes: reading it takes %d or more, and its deletes %d", ErrExceeded, b.limit, work, deletes)
	case l.kind == Shared && deletes > b.limit/int64(len(b.accounts)):
		return fmt.Errorf("%w of %d bytes: the reader's deletes take %d or more, and those of all readers %d", ErrExceeded, b.limit, deletes, b.shared)
	}
	return nil
}

// shared returns the bytes of kind [Shared] that a uses.
func (a *Account) shared() (bytes int64) {
	seen := map[*Lease]bool{}
	for l := range a.leases {
		for _, s := range append(slices.Clip(l.uses), l) {
			if s.kind == Shared && !seen[s] {
				seen[s], bytes = true, bytes+s.bytes
			}
		}
	}
	return bytes
}

// Park says that a lease's work is done, and that it goes on holding the given bytes.
func (l *Lease) Park(bytes int64) error {
	if l == nil {
		return nil
	}
	l.budget.mu.Lock()
	defer l.budget.unlock()
	l.countAsWork(-1)
	l.kind = Parked
	return l.account.grow(l, bytes-l.bytes)
}

// Retain adds a reference.
func (l *Lease) Retain() {
	if l != nil {
		l.budget.mu.Lock()
		defer l.budget.mu.Unlock()
		l.refs++
	}
}

// Release drops a reference.
func (l *Lease) Release() {
	if l != nil {
		l.budget.mu.Lock()
		defer l.budget.unlock()
		l.release()
	}
}

func (l *Lease) release() {
	if l.refs--; l.refs > 0 || l.ended {
		return
	} else if l.forget == nil {
		l.end()
		return
	}
	b := l.budget
	b.used, b.shared, b.cached, l.place = b.used-l.bytes, b.shared-l.bytes, b.cached+l.bytes, b.idle.PushBack(l)
}

func (l *Lease) end() {
	l.charge(-l.bytes)
	l.countAsWork(-1)
	l.ended = true
	l.budget.moves++
	if a := l.account; a != nil {
		if delete(a.leases, l); len(a.leases) == 0 {
			delete(l.budget.accounts, a)
		}
	}
	for _, used := range l.uses {
		used.release()
	}
	l.uses = nil
}

// Share returns an empty lease of kind [Shared], which l uses until it ends. When no
// lease uses it, it is kept until its room is needed, and then forget is called.
func (l *Lease) Share(forget func()) *Lease {
	if l == nil {
		return nil
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	shared := &Lease{budget: l.budget, kind: Shared, refs: 1, forget: forget}
	l.uses = append(l.uses, shared)
	return shared
}

// Use keeps a result of [Lease.Share] until l ends, or reports that it is gone.
func (l *Lease) Use(shared *Lease) bool {
	if l == nil {
		return true
	}
	b := l.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if shared.ended {
		return false
	} else if shared.refs == 0 {
		b.idle.Remove(shared.place)
		b.used, b.shared, b.cached = b.used+shared.bytes, b.shared+shared.bytes, b.cached-shared.bytes
	}
	shared.refs, l.uses = shared.refs+1, append(l.uses, shared)
	return true
}

// Discard says that a result of [Lease.Share] is not worth keeping when it is idle. It
// does not call forget.
func (l *Lease) Discard() {
	if l == nil {
		return
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	if l.forget = nil; l.refs == 0 && !l.ended {
		l.dropIdle()
	}
}

func (l *Lease) dropIdle() {
	b := l.budget
	b.idle.Remove(l.place)
	if b.cached, l.ended = b.cached-l.bytes, true; l.forget != nil {
		b.evicted = append(b.evicted, l.forget)
	}
}

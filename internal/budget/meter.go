package budget

// Meter counts what one goroutine's work really takes, and grows its lease once that
// is more than the estimate.
type Meter struct {
	lease         *Lease
	total, leased int64
}

// Meter returns a meter that starts from nothing.
func (l *Lease) Meter() *Meter {
	if l == nil {
		return nil
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	return &Meter{lease: l, leased: l.bytes}
}

// Total returns what has been counted.
func (m *Meter) Total() int64 { return m.total }

// Add counts bytes that are held until the work ends.
func (m *Meter) Add(bytes int) error {
	if m == nil {
		return nil
	}
	if m.total += int64(bytes); m.total <= m.leased {
		return nil
	}
	more := m.total - m.leased
	m.leased = m.total
	return m.lease.Grow(more)
}

// Raise counts a buffer that is reused, by the largest size that it has had. The caller
// keeps that in highest.
func (m *Meter) Raise(highest *int, size int) error {
	if m == nil || size <= *highest {
		return nil
	}
	more := size - *highest
	*highest = size
	return m.Add(more)
}

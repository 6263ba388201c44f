package route

import (
	"context"
	"errors"
	"io"
	"sync"
)

// Toolset is a group of operations whose names share a prefix.
type Toolset struct {
	// Prefix starts every operation's name, and ends with an underscore.
	Prefix string
	// Register adds the operations. It runs at every start, published or not, so it must open nothing: see [Lazy].
	Register func(*Registry)
	// Close, if set, releases what the toolset opened. It runs once, at shutdown, even if nothing was called.
	Close func() error
}

// Resource is a text that MCP clients can read. It is published when any operation of its toolset is.
type Resource struct {
	URI         string
	Name        string
	Description string
	MIMEType    string
	Read        func(context.Context) (string, error)
}

// Lazy holds a dependency that is opened on first use, so that a toolset which nothing calls costs nothing.
type Lazy[T any] struct {
	open func() (T, error)

	mu             sync.Mutex
	value          T
	opened, closed bool
}

// NewLazy returns a Lazy that calls open when its value is first needed.
func NewLazy[T any](open func() (T, error)) *Lazy[T] {
	return &Lazy[T]{open: open}
}

// Get returns the value. A failure to open is not remembered: the next call tries again.
func (l *Lazy[T]) Get() (T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var none T
	if l.closed {
		return none, Unavailable("the server is shutting down")
	}
	if !l.opened {
		value, err := l.open()
		if err != nil {
			return none, err
		}
		l.value, l.opened = value, true
	}
	return l.value, nil
}

// Close closes the value if it was opened and is an io.Closer.
func (l *Lazy[T]) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	inUse := l.opened && !l.closed
	l.closed = true
	if closer, ok := any(l.value).(io.Closer); ok && inUse {
		return closer.Close()
	}
	return nil
}

// Close closes every toolset.
func (r *Registry) Close() error {
	var errs []error
	for _, toolset := range r.toolsets {
		if toolset.Close != nil {
			errs = append(errs, toolset.Close())
		}
	}
	return errors.Join(errs...)
}

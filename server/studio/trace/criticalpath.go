package trace

import (
	"cmp"
	"slices"
	"time"
)

// Step is a span on a critical path.
type Step struct {
	Node int
	Self time.Duration // the time on the path that no child accounts for
}

// Path is the chain of spans that set a duration, in the order in which they began.
type Path struct {
	Duration time.Duration
	Untraced time.Duration // the part of Duration that belongs to no step
	Steps    []Step
}

// window is the time during which a node is on the path.
type window struct {
	node       int
	start, end int64
}

// CriticalPath finds the path through the span at index top, or for NoParent
// through the whole trace. It walks back from the end: a span waited for the
// child that ended last, and before that for the child that ended last before
// that one began.
func (t Tree) CriticalPath(top int) Path {
	whole := window{node: top}
	ends := make([]int64, len(t))
	for i, node := range t {
		ends[i] = node.End
	}
	if top == NoParent {
		whole.start, whole.end = t.Extent()
		// Work that outlives its parents and ends the trace is reached through them.
		for at := slices.Index(ends, whole.end); at != NoParent; at = t[at].Parent {
			ends[at] = whole.end
		}
		if whole.start == whole.end {
			whole.node = 0 // a trace of no length still has its root on the path
		}
	} else {
		whole.start, whole.end = t[top].Start, t[top].End
	}

	path := Path{Duration: time.Duration(whole.end - whole.start)}
	path.Untraced = path.Duration
	for pending := []window{whole}; len(pending) > 0; {
		current := pending[len(pending)-1]
		awaited := t.awaited(current, ends)
		pending = append(pending[:len(pending)-1], awaited...)
		if current.node == NoParent {
			continue
		}
		span := t[current.node].Span
		self := overlap(current, span)
		for _, child := range awaited {
			self -= overlap(child, span)
		}
		path.Steps = append(path.Steps, Step{current.node, self})
		path.Untraced -= self
	}
	return path
}

func overlap(w window, span *Span) time.Duration {
	return time.Duration(max(0, min(w.end, span.End)-max(w.start, span.Start)))
}

// skewDivisor sets how far a child may run into its successor and still count
// as before it: a hundredth of its length, for rounded and skewed clocks.
const skewDivisor = 100

// awaited returns the windows of the children that a node waited for, the last first.
func (t Tree) awaited(parent window, ends []int64) []window {
	var children []window
	for child := range t.Children(parent.node) {
		clipped := window{child, max(t[child].Start, parent.start), min(ends[child], parent.end)}
		if clipped.start < clipped.end {
			children = append(children, clipped)
		}
	}
	slices.SortStableFunc(children, func(a, b window) int {
		// Of two that end together, one that was cut short was not waited for.
		return cmp.Or(cmp.Compare(b.end, a.end), cmp.Compare(ends[a.node], ends[b.node]))
	})
	awaited, cursor := children[:0], parent.end
	for _, child := range children {
		// Top nodes have no parent to take the time before them, so any overlap will do.
		before := child.end-cursor <= (child.end-child.start)/skewDivisor || parent.node == NoParent
		if before && child.start < cursor {
			child.end = min(child.end, cursor)
			awaited, cursor = append(awaited, child), child.start
		}
	}
	return awaited
}

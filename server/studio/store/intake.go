package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/lorekeeper/lorekeeper/server/studio/trace"
)

// arrival is an observation with its detail as JSON and the text to index.
type arrival struct {
	*trace.Observation
	detail, text string
}

// growth is what a batch adds to one trace.
type growth struct {
	traceRow
	added   int
	hasRoot bool
}

// Save stores all of the observations or none. One that was stored before is
// replaced, unless the stored copy ends later.
func (s *Store) Save(sources []trace.Source) error {
	// Encoding needs no lock, so it overlaps with the write of another batch.
	arrivals, resources := make([][]arrival, len(sources)), make([]string, len(sources))
	for i, source := range sources {
		resource, err := json.Marshal(source.Resource, json.Deterministic(true))
		if err != nil {
			return err
		}
		resources[i] = string(resource)
		for j := range source.Observations {
			observation := &source.Observations[j]
			detail, err := json.Marshal(&observation.Detail)
			if err != nil {
				return err
			}
			arrivals[i] = append(arrivals[i], arrival{observation, string(detail), indexText(observation.Texts()...)})
		}
	}
	return s.writer.transact(func(w *writer) error {
		batch := intake{writer: w, traces: map[string]*growth{}, unindexed: map[spanKey]indexEntry{}}
		for i, source := range sources {
			if err := batch.addSource(source.Project, resources[i], arrivals[i]); err != nil {
				return err
			}
		}
		if err := batch.summarize(); err != nil {
			return err
		}
		return batch.index()
	})
}

// intake is a batch on its way into the database.
type intake struct {
	*writer
	traces map[string]*growth
	grown  []*growth // the values of traces, in order of arrival
	// unindexed is by key, so that a span that is twice in the batch is indexed once.
	unindexed map[spanKey]indexEntry
}

type spanKey struct{ traceID, spanID string }

type indexEntry struct {
	id         int64
	text, tags string
}

func (in *intake) addSource(project, resource string, arrivals []arrival) error {
	if err := in.ensureProject(project); err != nil {
		return err
	}
	if err := in.exec("INSERT INTO resources (project, attributes) VALUES (?, ?) ON CONFLICT DO NOTHING", project, resource); err != nil {
		return err
	}
	resourceID, err := one(context.Background(), in, itself[int64], "SELECT id FROM resources WHERE project = ? AND attributes = ?", project, resource)
	if err != nil {
		return err
	}
	for _, next := range arrivals {
		if err := in.addSpan(next, resourceID); err != nil {
			return err
		}
	}
	return nil
}

func (in *intake) addSpan(span arrival, resourceID int64) error {
	owner, err := in.traceOf(span.TraceID)
	if err != nil {
		return err
	}
	id, err := in.insertSpan(owner.id, &span.Span)
	if err == nil && id == 0 {
		if err = in.deleteSpans("span_id = ? AND trace = ? AND ended <= ?", span.ID, owner.id, span.End); err == nil {
			id, err = in.insertSpan(owner.id, &span.Span)
		}
	}
	if err != nil || id == 0 {
		return err
	}
	owner.added++
	owner.hasRoot = owner.hasRoot || span.ParentID == ""
	in.unindexed[spanKey{span.TraceID, span.ID}] = indexEntry{id, span.text, idTag(span.ID) + " " + tags(owner.id, span.Project, span.Kind, trace.StatusOf(span.Failed))}
	return in.exec("INSERT INTO details VALUES (?, ?, ?, ?, ?)", id, resourceID, span.detail, span.Input, span.Output)
}

// index comes last and goes in order of id. FTS5 writes out a segment whenever
// ids go back or a statement with a trigger or a subquery comes between.
func (in *intake) index() error {
	for _, entry := range slices.SortedFunc(maps.Values(in.unindexed), func(a, b indexEntry) int { return cmp.Compare(a.id, b.id) }) {
		if err := in.exec("INSERT INTO search (rowid, text, tags) VALUES (?, ?, ?)", entry.id, entry.text, entry.tags); err != nil {
			return err
		}
	}
	return nil
}

// insertSpan returns the id of the new row, or 0 if the span is there already.
func (in *intake) insertSpan(traceRowID int64, s *trace.Span) (int64, error) {
	const insert = "INSERT INTO spans (trace, " + spanColumns + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, " + usageSlots + ") ON CONFLICT DO NOTHING"
	return in.insert(insert, withUsage(s.Usage, traceRowID, s.ID, s.ParentID, s.Project, s.Name, string(s.Kind),
		s.Start, s.End, s.Failed, s.Problem, s.Operation, s.Model, s.Tool, s.Conversation)...)
}

// deleteSpans deletes the spans that meet a condition, and all that is kept under their ids.
func (w *writer) deleteSpans(condition string, args ...any) error {
	for _, table := range []string{"search", "details", "spans"} {
		if err := w.exec("DELETE FROM "+table+" WHERE rowid IN (SELECT id FROM spans WHERE "+condition+")", args...); err != nil {
			return err
		}
	}
	return nil
}

func (in *intake) traceOf(traceID string) (*growth, error) {
	if known, found := in.traces[traceID]; found {
		return known, nil
	}
	id, err := in.insert("INSERT INTO traces (trace_id) VALUES (?) ON CONFLICT DO NOTHING", traceID)
	owner := &growth{traceRow: traceRow{id: id, traceID: traceID}}
	if err == nil && id == 0 {
		owner.traceRow, err = one(context.Background(), in, traceFields, selectTraces+"trace_id = ?", traceID)
	}
	in.traces[traceID], in.grown = owner, append(in.grown, owner)
	return owner, err
}

// summarize derives the summaries of the traces that grew. That reads a whole trace,
// so doing it for each batch of a long one would be quadratic: such a trace is
// only marked, and is derived when its root arrives or somebody reads.
func (in *intake) summarize() error {
	const smallTrace, sizePerAddedSpan = 64, 4
	for _, grown := range in.grown {
		var err error
		if grown.spans <= smallTrace+sizePerAddedSpan*grown.added || grown.hasRoot && !grown.rooted {
			err = in.derive(grown.traceRow)
		} else {
			err = in.exec("UPDATE traces SET stale = 1 WHERE id = ?", grown.id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

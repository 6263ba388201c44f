package store

import (
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

// Shelf answers questions about one kind of entry.
type Shelf[T compendium.Entry[T]] struct {
	library *Library
	pick    func(*volume) *index
}

// Values lists, in order, the values of a facet that some entry has.
func (s Shelf[T]) Values(facet compendium.Facet) ([]string, error) {
	v, err := s.library.current()
	if err != nil {
		return nil, explain(err)
	}
	values, err := s.pick(v).values()
	if err != nil {
		return nil, explain(err)
	}
	return slices.Sorted(maps.Keys(values[facet])), nil
}

// Find returns one page of the entries that meet the query, best first.
func (s Shelf[T]) Find(q compendium.Query) (compendium.Matches[T], error) {
	v, err := s.library.current()
	if err != nil {
		return compendium.Matches[T]{}, explain(err)
	}
	matches, err := find[T](s.pick(v), &q)
	if err != nil {
		return compendium.Matches[T]{}, explain(err)
	}
	return matches, nil
}

// index is one kind's part of a volume. Each piece is read when it is first needed.
type index struct {
	blocks blocks
	cards  func() ([]card, error)
	words  func() ([]posting, error)
	values func() (map[compendium.Facet]map[string]bool, error)
}

func newIndex(b blocks, at indexes) *index {
	in := &index{
		blocks: b,
		cards:  sync.OnceValues(func() ([]card, error) { return readGob[[]card](b, at.Cards) }),
		words:  sync.OnceValues(func() ([]posting, error) { return readGob[[]posting](b, at.Words) }),
	}
	in.values = sync.OnceValues(func() (map[compendium.Facet]map[string]bool, error) {
		cards, err := in.cards()
		values := map[compendium.Facet]map[string]bool{}
		for i := range cards {
			for _, tag := range cards[i].Tags {
				if values[tag.Facet] == nil {
					values[tag.Facet] = map[string]bool{}
				}
				values[tag.Facet][tag.Value] = true
			}
		}
		return values, err
	})
	return in
}

func find[T compendium.Entry[T]](in *index, q *compendium.Query) (matches compendium.Matches[T], err error) {
	cards, err := in.cards()
	if err != nil {
		return matches, err
	}
	candidates := filter(cards, q)
	found := candidates
	if q.Search != "" {
		words, err := in.words()
		if err != nil {
			return matches, err
		}
		found = bySearch(cards, words, found, q.Search)
	}
	if q.Name != "" {
		found = byName(found, q.Name)
	}
	if len(found) == 0 && q.Name != "" {
		matches.Similar = similarNames(candidates, q.Name)
		matches.FilteredOut = len(byName(filter(cards, &compendium.Query{Name: q.Name}), q.Name))
	} else if len(found) == 0 && q.Search != "" {
		matches.Similar = similarNames(candidates, q.Search)
	}
	matches.Total = len(found)
	found = found[min(q.Offset, len(found)):]
	matches.Entries = make([]T, min(q.Limit, len(found)))
	for i := range matches.Entries {
		entry := &matches.Entries[i]
		if i >= q.InFull {
			*entry = (*entry).Brief(found[i].Heading)
			continue
		}
		record, err := in.blocks.read(found[i].Record)
		if err != nil {
			return matches, err
		}
		if json.Unmarshal(record, entry) != nil {
			return matches, errDamaged
		}
	}
	return matches, nil
}

func filter(cards []card, q *compendium.Query) []*card {
	listing := q.Name == "" && q.Search == ""
	passed := make([]*card, 0, len(cards))
	for i := range cards {
		if c := &cards[i]; c.Passes(q) && (!listing || c.Reach == compendium.Listed) {
			passed = append(passed, c)
		}
	}
	return passed
}

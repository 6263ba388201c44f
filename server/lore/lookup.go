// Package lore is the lookup_ toolset: five routes that find spells, creatures, equipment, character options and rules.
package lore

import (
	"context"
	"net/http"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
	"github.com/lorekeeper/lorekeeper/server/route"
)

// Repository holds one kind of entry. Callers read its errors, so they must show no internals.
type Repository[T any] interface {
	Find(compendium.Query) (compendium.Matches[T], error)
	// Values lists the values of a facet that some entry has.
	Values(compendium.Facet) ([]string, error)
}

// Catalog knows which books are loaded.
type Catalog interface {
	// Documents lists the books, and says whether they are only the starter compendium.
	Documents() (documents []compendium.Document, starter bool, err error)
}

// Repositories is all that the toolset depends on.
type Repositories struct {
	Catalog   Catalog
	Spells    Repository[compendium.Spell]
	Creatures Repository[compendium.Creature]
	Equipment Repository[compendium.Item]
	Options   Repository[compendium.Option]
	Rules     Repository[compendium.Rule]
}

// Toolset returns the five lookups, and the resource that credits their books.
func Toolset(from Repositories) route.Toolset {
	return route.Toolset{Prefix: "lookup_", Register: func(r *route.Registry) {
		route.Add(r, operation("lookup_spell", "spells", "Look up spells",
			"Finds D&D 5e spells by name, text, level, school, class and more."),
			lookup[spellArguments](from.Catalog, from.Spells))
		route.Add(r, operation("lookup_creature", "creatures", "Look up creatures",
			"Finds D&D 5e monsters, animals and NPCs, with stat blocks, by name, text, challenge rating, type, defenses and more."),
			lookup[creatureArguments](from.Catalog, from.Creatures))
		route.Add(r, operation("lookup_equipment", "equipment", "Look up equipment",
			"Finds D&D 5e weapons, armor, gear and magic items by name, text, rarity, cost, properties and more."),
			lookup[equipmentArguments](from.Catalog, from.Equipment))
		route.Add(r, operation("lookup_character_option", "character-options", "Look up character options",
			"Finds D&D 5e classes, races (species), backgrounds and feats. Subclasses, subraces and single features are found by name."),
			atLevel(lookup[optionArguments](from.Catalog, from.Options)))
		route.Add(r, operation("lookup_rule", "rules", "Look up rules",
			"Finds D&D 5e rules, conditions, skills and other game terms by name, text or section."),
			lookup[ruleArguments](from.Catalog, from.Rules))
		r.AddResource(documentsResource(from.Catalog))
	}}
}

func operation(name, collection, title, purpose string) route.Operation {
	return route.Operation{
		Name: name, Title: title, Method: http.MethodGet, Path: "/api/v1/" + collection,
		Description: purpose + " The best match of a name or search comes in full; other rows are one-line summaries.",
	}
}

// Page is the answer of every lookup.
type Page[T any] struct {
	Results    []T      `json:"results"`
	Total      int      `json:"total" doc:"Matches on all pages."`
	NextOffset int      `json:"next_offset,omitempty" doc:"Absent on the last page."`
	DidYouMean []string `json:"did_you_mean,omitzero" doc:"The nearest names, when nothing matched."`
	Note       string   `json:"note,omitempty"`
}

type handler[A, T any] = func(context.Context, A) (Page[T], error)

// arguments are those of one lookup.
type arguments interface {
	// ask turns the arguments into a query, all but the documents.
	ask(*filters)
	documents() []string
}

func lookup[A arguments, T any](catalog Catalog, repository Repository[T]) handler[A, T] {
	return func(_ context.Context, args A) (Page[T], error) {
		documents, starter, err := catalog.Documents()
		if err != nil {
			return Page[T]{}, unreadable(err)
		}
		f := filters{loadedValues: repository.Values, starter: starter}
		args.ask(&f)
		f.inDocuments(args.documents(), documents)
		if f.err != nil {
			return Page[T]{}, f.err
		}
		matches, err := repository.Find(f.query)
		if err != nil {
			return Page[T]{}, unreadable(err)
		}
		page := Page[T]{Results: matches.Entries, Total: matches.Total, DidYouMean: matches.Similar}
		if shown := len(matches.Entries); shown < matches.Total-f.query.Offset {
			page.NextOffset = f.query.Offset + shown
		}
		page.Note = note(starter, matches.FilteredOut)
		return page, nil
	}
}

func atLevel(find handler[optionArguments, compendium.Option]) handler[optionArguments, compendium.Option] {
	return func(ctx context.Context, args optionArguments) (Page[compendium.Option], error) {
		page, err := find(ctx, args)
		if args.Level != nil {
			for i, option := range page.Results {
				page.Results[i] = option.AtLevel(*args.Level)
			}
		}
		return page, err
	}
}

const starterNote = "Only the small starter compendium is loaded. Run `lorekeeper import` to get the full books."

func note(starter bool, filteredOut int) string {
	const elsewhere = "The name is known, but not with these filters or documents."
	switch {
	case filteredOut > 0 && starter:
		return elsewhere + " " + starterNote
	case filteredOut > 0:
		return elsewhere
	case starter:
		return starterNote
	}
	return ""
}

func unreadable(err error) error { return route.Unavailable("%v", err) }

// Package compendium is the model of the lookup tools: the entries of the game's books, and the questions put to them.
// It does no I/O.
package compendium

// Books is everything that one import, or the starter, holds.
type Books struct {
	// Documents are in the order of answers: newest edition first.
	Documents []Document `json:"documents"`
	Spells    []Spell    `json:"spells"`
	Creatures []Creature `json:"creatures"`
	Equipment []Item     `json:"equipment"`
	Options   []Option   `json:"character_options"`
	Rules     []Rule     `json:"rules"`
}

// Entry is a spell, a creature, an item, a character option or a rule.
// Each is a [Heading] and a pointer to its details, which is nil in a one-line row.
type Entry[T any] interface {
	Spell | Creature | Item | Option | Rule
	// Card says how the entry is found.
	Card() Card
	// Text is what a full-text search reads, besides the heading.
	Text() string
	// Brief makes an entry of the same kind that has only a heading.
	Brief(Heading) T
	heading() Heading
}

// Heading is the one line that every result has.
type Heading struct {
	Name     string `json:"name"`
	Document string `json:"document"`
	Summary  string `json:"summary"`
}

func (h Heading) heading() Heading { return h }

// Passage is a named piece of rules text, such as a trait.
type Passage struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"description"`
}

func (p Passage) text() string { return p.Name + "\n" + p.Description + "\n" }

// Counts says how many entries of each kind a document has.
type Counts struct {
	Spells, Creatures, Equipment, Options, Rules int
}

// Count counts a document's entries, leaving out those that only repeat a piece of another.
func (b Books) Count(document string) Counts {
	return Counts{
		count(b.Spells, document), count(b.Creatures, document), count(b.Equipment, document),
		count(b.Options, document), count(b.Rules, document),
	}
}

func count[T Entry[T]](entries []T, document string) (n int) {
	for _, entry := range entries {
		if entry.heading().Document == document && entry.Card().Reach != Excerpt {
			n++
		}
	}
	return n
}

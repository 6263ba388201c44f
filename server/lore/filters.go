package lore

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
	"github.com/lorekeeper/lorekeeper/server/route"
)

// filters builds a query from arguments, and keeps the first refusal. An absent argument adds nothing.
type filters struct {
	query        compendium.Query
	loadedValues func(compendium.Facet) ([]string, error)
	starter      bool
	err          error
}

// is filters by a value that the schema has already checked.
func (f *filters) is(facet compendium.Facet, value string) {
	if value != "" {
		f.query.Tags = append(f.query.Tags, []compendium.Tag{{Facet: facet, Value: value}})
	}
}

func (f *filters) flag(facet compendium.Facet, value *bool) {
	if value != nil {
		f.is(facet, strconv.FormatBool(*value))
	}
}

// isKnown filters by a facet whose valid values depend on the loaded books.
func (f *filters) isKnown(facet compendium.Facet, given string) {
	if strings.TrimSpace(given) == "" {
		return
	}
	loaded, err := f.loadedValues(facet)
	if err != nil {
		f.refuse(unreadable(err))
		return
	}
	valid := facet.Standard()
	for _, value := range loaded {
		if !slices.Contains(valid, value) {
			valid = append(valid, value)
		}
	}
	var choices []compendium.Tag
	key := singular(spelledAsStored(facet, given))
	// "combat" means every chapter about it, which the editions name differently; "ranged" means simple and martial.
	byWords := facet == compendium.BySection || facet == compendium.ByCategory
	for _, value := range valid {
		if singular(compendium.Key(value)) == key || byWords && hasWords(value, given) {
			choices = append(choices, compendium.Tag{Facet: facet, Value: value})
		}
	}
	if choices == nil {
		f.refuseUnknown(string(facet), given, valid)
	}
	f.query.Tags = append(f.query.Tags, choices)
}

func hasWords(text, part string) bool {
	words, wanted := compendium.Words(text), compendium.Words(part)
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(want string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return singular(word) == singular(want) })
	})
}

func singular(word string) string { return strings.TrimSuffix(word, "s") }

// spelledAsStored returns a value's key, reading the usual other ways to write it.
func spelledAsStored(facet compendium.Facet, given string) string {
	if facet == compendium.ByClass { // Open5e's keys, such as srd_wizard
		given = given[strings.LastIndex(given, "_")+1:]
	}
	key := compendium.Key(given)
	switch {
	case facet == compendium.ByCastingTime && strings.HasSuffix(key, "action"):
		return strings.TrimPrefix(key, "1")
	case facet == compendium.ByDamageDice && strings.HasPrefix(key, "d"):
		return "1" + key
	case facet == compendium.ByEnvironment: // as the Dungeon Master's Guide names them
		return strings.NewReplacer("underdark", "underworld", "coastal", "coast", "underwater", "ocean").Replace(key)
	}
	return key
}

func (f *filters) inDocuments(given []string, loaded []compendium.Document) {
	for _, key := range given {
		at := slices.IndexFunc(loaded, func(d compendium.Document) bool { return compendium.Key(d.Key) == compendium.Key(key) })
		if at < 0 {
			valid := make([]string, len(loaded))
			for i, document := range loaded {
				valid[i] = document.Key
			}
			f.refuseUnknown("documents", key, valid)
			return
		}
		f.query.Documents = append(append(f.query.Documents, loaded[at].Key), loaded[at].Includes...)
	}
}

type number interface{ ~int | ~float64 }

func equal[N number](f *filters, measure compendium.Measure, value *N) {
	if value != nil {
		f.query.Ranges = append(f.query.Ranges, compendium.Range{Measure: measure, Min: float64(*value), Max: float64(*value)})
	}
}

func between[N number](f *filters, measure compendium.Measure, argument string, lowest, highest *N) {
	if lowest == nil && highest == nil {
		return
	}
	bounds := compendium.Range{Measure: measure, Min: math.Inf(-1), Max: math.Inf(1)}
	if lowest != nil {
		bounds.Min = float64(*lowest)
	}
	if highest != nil {
		bounds.Max = float64(*highest)
	}
	if bounds.Min > bounds.Max {
		f.refuse(route.Invalid("%s_min (%g) is above %s_max (%g)", argument, bounds.Min, argument, bounds.Max))
	}
	f.query.Ranges = append(f.query.Ranges, bounds)
}

func (f *filters) refuseUnknown(argument, given string, valid []string) {
	_, err := route.OneOf(argument, given, valid)
	if f.starter {
		err = route.Invalid("%v. %s", err, starterNote)
	}
	f.refuse(err)
}

func (f *filters) refuse(err error) {
	if f.err == nil {
		f.err = err
	}
}

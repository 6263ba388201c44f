package store

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

// The ranking is BM25 with its usual constants, and a bonus for a term that is in the name.
const (
	saturation   = 1.2
	lengthEffect = 0.75
	nameBonus    = 3.0
)

// posting lists the cards whose text has a term, and what the term adds to the score of each.
type posting struct {
	Term   string
	Cards  []uint32
	Scores []float32
}

func indexWords(cards []card, texts map[extent]string) []posting {
	names, bodies := make([][]string, len(cards)), make([][]string, len(cards))
	totalLength := 0
	for i, c := range cards {
		if c.Reach != compendium.Excerpt {
			names[i], bodies[i] = terms(c.Name), terms(c.Name+"\n"+c.Summary+"\n"+texts[c.Record])
			totalLength += len(bodies[i])
		}
	}
	byTerm := map[string]*posting{}
	for i, body := range bodies {
		counts := map[string]float64{}
		for _, term := range body {
			counts[term]++
		}
		relativeLength := float64(len(body)*len(cards)) / float64(totalLength)
		for term, count := range counts {
			score := count * (saturation + 1) / (count + saturation*(1-lengthEffect+lengthEffect*relativeLength))
			if slices.Contains(names[i], term) {
				score += nameBonus / math.Sqrt(float64(len(names[i])))
			}
			if byTerm[term] == nil {
				byTerm[term] = &posting{Term: term}
			}
			p := byTerm[term]
			p.Cards, p.Scores = append(p.Cards, uint32(i)), append(p.Scores, float32(score))
		}
	}
	postings := make([]posting, 0, len(byTerm))
	for _, term := range slices.Sorted(maps.Keys(byTerm)) {
		p := byTerm[term]
		having := float64(len(p.Cards))
		rarity := math.Log(1 + (float64(len(cards))-having+0.5)/(having+0.5))
		for i := range p.Scores {
			p.Scores[i] *= float32(rarity)
		}
		postings = append(postings, *p)
	}
	return postings
}

type relevance struct {
	terms int
	score float32
}

// bySearch ranks the candidates that have every term of the text; if none has, those that have any.
func bySearch(cards []card, postings []posting, candidates []*card, text string) []*card {
	wanted := slices.Compact(slices.Sorted(slices.Values(terms(text))))
	hits := map[*card]relevance{}
	for _, term := range wanted {
		at, known := slices.BinarySearchFunc(postings, term, func(p posting, term string) int { return strings.Compare(p.Term, term) })
		if !known {
			continue
		}
		for i, number := range postings[at].Cards {
			hit := hits[&cards[number]]
			hits[&cards[number]] = relevance{hit.terms + 1, hit.score + postings[at].Scores[i]}
		}
	}
	found := slices.DeleteFunc(slices.Clone(candidates), func(c *card) bool { return hits[c].terms == 0 })
	incomplete := func(c *card) bool { return hits[c].terms < len(wanted) }
	if slices.ContainsFunc(found, func(c *card) bool { return !incomplete(c) }) {
		found = slices.DeleteFunc(found, incomplete)
	}
	// The editions of one entry share their best score, so that they stay together with the newest first.
	best := map[string]float32{compendium.Key(text): math.MaxFloat32}
	for _, c := range found {
		best[c.Key] = max(best[c.Key], hits[c].score)
	}
	slices.SortStableFunc(found, func(a, b *card) int { return cmp.Compare(best[b.Key], best[a.Key]) })
	return found
}

// fillers are the words of a question that say nothing of its subject.
const fillers = " a about an and are as at be by can could did do does far for from get happen happens how i if in into is it " +
	"its many me much my of on or should that the their them they this to we what when where which who with work works " +
	"would you your "

func terms(text string) []string {
	words := slices.DeleteFunc(compendium.Words(text), func(word string) bool { return strings.Contains(fillers, " "+word+" ") })
	for i, word := range words {
		words[i] = stem(word)
	}
	return words
}

// stem cuts common English endings, so that "grapple", "grapples", "grappled" and "grappling" are one term.
func stem(word string) string {
	for _, ending := range [...][2]string{{"ies", "y"}, {"ied", "y"}, {"lves", "lf"}, {"ss", "ss"}, {"s", ""}} {
		if root, has := strings.CutSuffix(word, ending[0]); has && len(root)+len(ending[1]) >= 3 {
			word = root + ending[1]
			break
		}
	}
	// Nouns meet the words that they are made from: attunement, invisibility, immunity, concentration, resistance.
	for _, ending := range [...][2]string{{"ment", ""}, {"bility", "ble"}, {"ity", ""}, {"ion", ""}, {"ance", ""}} {
		if root, has := strings.CutSuffix(word, ending[0]); has && len(root) >= 5 {
			word = root + ending[1]
			break
		}
	}
	for _, ending := range [...]string{"ing", "ed", "e"} {
		if root, has := strings.CutSuffix(word, ending); has && len(root) >= 3 {
			word = root
			break
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] && word[n-1] >= 'a' && word[n-1] <= 'z' { // swimm(ing)
		return word[:n-1]
	}
	return word
}

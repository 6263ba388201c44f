package session

import (
	"cmp"
	"regexp"
	"slices"
	"sync"

	"github.com/lorekeeper/lorekeeper/server/bbs/screen"
)

const maxPrompts = 100

// PromptCount is a prompt and how often the board stopped at it.
type PromptCount struct {
	Prompt string `json:"prompt" doc:"As last shown. Prompts that differ only in numbers count as one."`
	Count  int    `json:"count"`
}

var (
	promptShape = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[:?>\])$#%»]$|\b(?:press|hit|strike)\b.*\b(?:key|enter|return)\b|\bmore\W*$`)
	})
	numbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d[\d,]*`) })
)

func looksLikePrompt(text string) bool {
	return len(text) <= 4*screen.Columns && promptShape().MatchString(text)
}

// prompts counts the lines at which the board stopped for input.
type prompts struct {
	seen []tally
	// nextLine is the first line that has been neither counted nor typed on.
	nextLine int
}

type tally struct {
	PromptCount
	form string
}

// count reports whether the place is a prompt that was not yet counted.
func (p *prompts) count(at place) bool {
	if at.line < p.nextLine || !looksLikePrompt(at.prompt) {
		return false
	}
	p.answered(at.line)
	next := tally{PromptCount{at.prompt, 1}, numbers().ReplaceAllString(at.prompt, "0")}
	if i := slices.IndexFunc(p.seen, func(t tally) bool { return t.form == next.form }); i >= 0 {
		next.Count += p.seen[i].Count
		p.seen = slices.Delete(p.seen, i, i+1)
	}
	p.seen = appendBounded(p.seen, next, maxPrompts)
	return true
}

// answered keeps the echo of keys from being taken for a new prompt.
func (p *prompts) answered(line int) { p.nextLine = line + 1 }

// list returns the commonest first, counting the present place too without
// recording it.
func (p prompts) list(now place) []PromptCount {
	p.seen = slices.Clone(p.seen)
	p.count(now)
	counts := make([]PromptCount, len(p.seen))
	for i, t := range p.seen {
		counts[i] = t.PromptCount
	}
	slices.SortStableFunc(counts, func(a, b PromptCount) int { return cmp.Compare(b.Count, a.Count) })
	return counts
}

func (s *Session) notePrompt() {
	if now := s.place(); s.prompts.count(now) {
		s.events.add(EventPrompt, now.prompt)
	}
}

package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/lorekeeper/lorekeeper/internal/glob"
)

const maxProblemsShown = 10

type problem struct {
	line  int
	cause string
}

// problems are all that is wrong with a file, so that one run shows them together.
type problems []problem

func (p *problems) add(line int, format string, args ...any) {
	*p = append(*p, problem{line, fmt.Sprintf(format, args...)})
}

func (p problems) asError(source string) error {
	slices.SortFunc(p, func(a, b problem) int { return cmp.Or(a.line-b.line, strings.Compare(a.cause, b.cause)) })
	// An anchor's problem is met once for each alias.
	p = slices.Compact(p)
	var lines []error
	for _, each := range p[:min(len(p), maxProblemsShown)] {
		lines = append(lines, fmt.Errorf("%s:%d: %s", source, each.line, each.cause))
	}
	if more := len(p) - maxProblemsShown; more > 0 {
		lines = append(lines, fmt.Errorf("and %d more", more))
	}
	return errors.Join(lines...)
}

// quoteName quotes a key as far as it looks like a name. A slip such as {token:abc} or
// {TOKEN=abc} makes the value, which may be secret, a part of the key.
func quoteName(key string) string {
	const longest = 64
	for i, r := range key {
		if i >= longest || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.*/$", r) {
			return fmt.Sprintf("%q", key[:i]+"…")
		}
	}
	return fmt.Sprintf("%q", key)
}

// nearest returns the known name that takes the fewest edits to reach.
func nearest(name string, known []string) string {
	name = glob.Fold(name[:min(len(name), 64)])
	return slices.MinFunc(known, func(a, b string) int {
		return editDistance(name, glob.Fold(a)) - editDistance(name, glob.Fold(b))
	})
}

// editDistance counts insertions and deletions, so a short form such as "parameters" for "params" stays near.
func editDistance(a, b string) int {
	common := make([]int, len(b)+1)
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			best := max(common[j], common[j+1])
			if a[i] == b[j] {
				best = diagonal + 1
			}
			diagonal, common[j+1] = common[j+1], best
		}
	}
	return len(a) + len(b) - 2*common[len(b)]
}

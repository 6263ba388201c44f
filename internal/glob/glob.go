// Package glob matches names against the patterns that users write: * is any text, ? any one character.
//
// Unlike path.Match, a star crosses slashes, so that it serves for rule ids and pointers,
// and no pattern is malformed.
package glob

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Match reports whether the whole name fits the pattern.
func Match(pattern, name string) bool {
	p, n := 0, 0
	afterStar, resume := -1, 0
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			afterStar, resume = p, n
		case p < len(pattern) && pattern[p] == '?':
			_, size := utf8.DecodeRuneInString(name[n:])
			p, n = p+1, n+size
		case p < len(pattern) && pattern[p] == name[n]:
			p, n = p+1, n+1
		case afterStar >= 0:
			_, size := utf8.DecodeRuneInString(name[resume:])
			resume += size
			p, n = afterStar, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// Any reports whether the name fits one of the patterns.
func Any(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, name) })
}

// Name is Match with letter case and separators ignored, so that db_* matches dbSession.
func Name(pattern, name string) bool { return Match(Fold(pattern), Fold(name)) }

// Fold lower-cases a name and drops its separators.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' || r == ' ' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

package game

import (
	"regexp"
	"sync"
)

var (
	knownPrompt = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:\(\?=Help\)\?? *:?(?: *\[\w\])?|\[Pause\]|\(Y/N\)[ ?:]*(?:\[[YN]\][ ?:]*)?|\[[\d,]+\] *\?)$`)
	})
	halfPrinted = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\[TL=[\d:\[\] ]*(?:\(\?)?$|^Warps to Sector\(s\)` +
			`|^(?:Fighters|Current Sector |Sector *|[A-Z][\w ]*  |Planets |Traders ):$`)
	})
)

// IsPrompt reports whether the text before the cursor is one of the game's
// own prompts: a menu, a pause, a yes or no, or an amount.
func IsPrompt(text string) bool { return knownPrompt().MatchString(text) }

// IsHalfPrinted reports whether the text before the cursor, though it may end
// like a question, is the start of a line that the game has yet to finish.
func IsHalfPrinted(text string) bool { return halfPrinted().MatchString(text) }

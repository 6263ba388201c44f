package open5e

import (
	"strings"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

const deepestHeading = 6

// section is the part of a Markdown text under one heading.
type section struct {
	title string
	// own stops at the next heading; whole includes the sections beneath.
	own, whole string
	topics     []string
}

// splitSections returns a section for each heading, in order.
func splitSections(markdown string) []section {
	type open struct{ index, level, start int }
	var sections []section
	var stack []open
	closeTo := func(level, end int) {
		if n := len(stack); n > 0 {
			sections[stack[n-1].index].own = strings.TrimSpace(markdown[stack[n-1].start:end])
		}
		for ; len(stack) > 0 && stack[len(stack)-1].level >= level; stack = stack[:len(stack)-1] {
			last := stack[len(stack)-1]
			sections[last.index].whole = strings.TrimSpace(markdown[last.start:end])
		}
	}
	at := 0
	for line := range strings.Lines(markdown) {
		if level, title := parseHeading(line); level > 0 {
			closeTo(level, at)
			if n := len(stack); n > 0 {
				sections[stack[n-1].index].topics = append(sections[stack[n-1].index].topics, title)
			}
			stack = append(stack, open{len(sections), level, at + len(line)})
			sections = append(sections, section{title: title})
		}
		at += len(line)
	}
	closeTo(0, at)
	return sections
}

// parseHeading returns level 0 for a line that is no heading.
func parseHeading(line string) (level int, title string) {
	rest := strings.TrimLeft(line, "#")
	level = len(line) - len(rest)
	if level == 0 || level > deepestHeading || !strings.HasPrefix(rest, " ") || compendium.Key(rest) == "" {
		return 0, ""
	}
	if level > 3 && strings.HasPrefix(rest, " **") { // the caption of a table
		return 0, ""
	}
	return level, strings.Trim(rest, " *\r\n")
}

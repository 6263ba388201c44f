package open5e

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const summaryLength = 140

// artifacts are what Windows and the books' PDFs left in the text.
var artifacts = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "-\u00ad\u2010", "-", "\u00ad", "", "\u00a0", " ")
})

func clean(text string) string { return strings.TrimSpace(norm.NFC.String(artifacts().Replace(text))) }

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// when returns the text if the condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// label turns a key such as srd_plane-of-fire into words.
func label(key string) string {
	return strings.ReplaceAll(key[strings.LastIndex(key, "_")+1:], "-", " ")
}

func labels(keys []string) []string {
	var words []string
	for _, key := range keys {
		words = append(words, label(key))
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

func capitalize(text string) string {
	for _, first := range text {
		return string(unicode.ToUpper(first)) + strings.TrimPrefix(text, string(first))
	}
	return ""
}

// opening is the start of a Markdown text as one plain line: as many whole sentences as fit, or else whole words.
func opening(markdown string) string {
	var words []string
	length := 0
	for line := range strings.Lines(markdown) {
		if length > summaryLength {
			break
		}
		if strings.HasPrefix(line, "|") || strings.HasPrefix(line, "#") {
			continue
		}
		line = strings.NewReplacer("*", "", "_", "").Replace(strings.TrimLeft(line, "-> "))
		words = append(words, strings.Fields(line)...)
		length += len(line)
	}
	text := strings.Join(words, " ")
	if len(text) <= summaryLength {
		return text
	}
	if end := strings.LastIndex(text[:summaryLength], ". "); end > summaryLength/2 {
		return text[:end+1]
	}
	return text[:max(0, strings.LastIndex(text[:summaryLength], " "))] + "…"
}

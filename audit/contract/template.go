package contract

import (
	"errors"
	"strings"
	"unicode"
)

// expand replaces each ${name} in a text by what fill returns, and $${ by ${. What fill returns is not read again.
func expand(text string, fill func(name string) (string, error)) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			text = after
			continue
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed || !isName(name) {
			return "", errors.New("${ starts a variable such as ${env.HOME}; write $${ for the characters themselves")
		}
		value, err := fill(name)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = rest
	}
}

func isName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' && r != '.'
	})
}

// builtIn splits the name of a variable that no step has to save; family is "" for any other.
func builtIn(name string) (family, member string) {
	family, member, _ = strings.Cut(name, ".")
	if name == "port" || name == "tmpdir" || member != "" && (family == "port" || family == "env" || family == "canary") {
		return family, member
	}
	return "", ""
}

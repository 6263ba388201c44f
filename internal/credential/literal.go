package credential

import "strings"

// value is the place of what follows a name in free text.
type value struct {
	start, end int
	quoted     bool
}

// readValue reads the value that begins at i or after blanks.
func readValue(text string, i int) value {
	if strings.HasPrefix(text[i:], "** ") { // **Password:** in Markdown
		i += 2
	}
	i = skipOpening(text, skip(text, i, isBlank))
	if quote := skip(text, i, func(c byte) bool { return c == '\\' }); isQuote(at(text, quote)) {
		return readQuoted(text, quote+1, quote-i)
	}
	end := bareEnd(text, i)
	if at(text, end) == ' ' && schemes.has(text[i:end]) {
		end = bareEnd(text, end+1)
	}
	return value{start: i, end: end}
}

// skipOpening passes what may come between a separator and its value: [, b in b'…', SecretStr( and the | of YAML.
func skipOpening(text string, i int) int {
	word := skip(text, i, isLetter)
	switch c := at(text, word); {
	case word == i && c == '[':
		return i + 1
	case word == i && (c == '|' || c == '>'):
		if line := skip(text, i+1, func(c byte) bool { return c == '-' || c == '\r' }); at(text, line) == '\n' {
			return skip(text, line+1, isBlank)
		}
	case word == i+1 && isQuote(c) && oneOf(text[i], "bur"):
		return word
	case c == '(' && isQuote(at(text, word+1)) && vocabulary(" some secret secretstr string ").has(text[i:word]):
		return word + 1
	}
	return i
}

// readQuoted reads up to the quote that is escaped as deeply as the opening one, or else to the end of the line.
func readQuoted(text string, start, depth int) value {
	quote, slashes := text[start-1], 0
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			slashes++
			continue
		case c == quote && slashes%(2*depth+2) == depth:
			return value{start, i - depth, true}
		case c == '\n' || c == '\r':
			return value{start: start, end: bareEnd(text, start)}
		}
		slashes = 0
	}
	return value{start: start, end: bareEnd(text, start)}
}

// bareEnd returns the end of an unquoted value, without the punctuation of the text around it.
func bareEnd(text string, start int) int {
	end := start
	for ; end < len(text); end++ {
		c := text[end]
		if c <= ' ' || c == '\\' || c == '<' || isQuote(c) {
			break
		}
		if (c == '&' || c == ';' || c == ',') && startsPair(text, end+1) {
			break
		}
	}
	if strings.HasSuffix(text[start:end], "...") {
		return end
	}
	return start + len(strings.TrimRight(text[start:end], ",;.:)]}"))
}

func startsPair(text string, i int) bool {
	end := skip(text[:min(len(text), i+40)], i, func(c byte) bool { return isName(c) || c == ' ' })
	return oneOf(at(text, end), "=:")
}

// match judges the value. Free text is often code or a manual, so it must show more than a field's value must.
func (v value) match(text, name string, strength Strength, written style) Match {
	whole := strings.TrimSpace(text[v.start:v.end])
	token := WithoutScheme(whole)
	if strings.HasPrefix(token, "-----") || Placeholder(token) { // a PEM block is found by its shape
		return Match{}
	}
	switch {
	case v.quoted && written == code:
		written = option
	case v.quoted:
		written = setting
	case written != setting && isExpression(token):
		return Match{}
	}
	start := v.start + strings.LastIndex(text[v.start:v.end], token)
	match := Match{Start: start, End: start + len(token), Name: name}
	holds := strength.Holds(whole)
	switch {
	case holds && !Example(token) && (strength < Strong || token != whole || isLiteral(token, strength, written)):
		match.Verdict = Sure
	case strings.Contains(token, " "):
		if strength == Password && !stopWords.hasAny(token) {
			match.Verdict = Suspect
		}
	case written == code || stopWords.has(token):
	case len(token) >= 8 && some(token, isDigit),
		(strength >= Strong || token != whole || written == option) &&
			(written >= option || written == loose && endsLine(text, v.end)):
		match.Verdict = Suspect
	}
	return match
}

// isLiteral reports whether the value of a strong name is data, and no variable, type or word of a sentence.
func isLiteral(token string, strength Strength, written style) bool {
	mixed := some(token, isDigit) && some(token, isLetter)
	switch {
	case Random(token):
		return true
	case written == code:
		return strength == Password && isChosen(token) && !all(token, isAlnum)
	case strength == Strong:
		return mixed && len(token) >= 8 && written != prose
	case written == setting:
		return isASCII(token)
	}
	return mixed && len(token) >= 6 && isASCII(token) && !isDescription(token)
}

// isDescription reports whether a value is a compound word such as 2FA-protected or base64-encoded.
func isDescription(token string) bool {
	_, last, compound := strings.Cut(token, "-")
	return compound && all(last, isLower) && (strings.HasSuffix(last, "ed") || last == "bit" || last == "only")
}

// isExpression reports whether unquoted text reads as code: a call, an index, a member or a pointer.
func isExpression(token string) bool {
	path := strings.TrimLeft(token, "&*@!:$")
	end := skip(path, 0, func(c byte) bool { return isAlnum(c) || oneOf(c, "_.?:") })
	if at(path, end) == '(' && strings.Contains(path[:end], ".") {
		return true
	}
	if Random(path[:end]) && !credentialWords.hasAny(path[:end]) {
		return false
	}
	if end < len(path) {
		return oneOf(path[end], "([{") || strings.HasPrefix(path[end:], "->")
	}
	member := strings.LastIndexAny(path, ".:")
	return member > 0 && isLetter(at(path, member+1)) || path != token && !some(path, isDigit)
}

func endsLine(text string, i int) bool {
	c := at(text, skip(text, i, isBlank))
	return c < ' ' || c == '\\' || isQuote(c)
}

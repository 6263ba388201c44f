package credential

import "strings"

const (
	pemOpening = "-----BEGIN "
	// links may stand between a name and its value in a sentence.
	links vocabulary = " is was provided given received used to "
)

// word judges the long word text[start:end] by its shape, and by the words before it.
func (f *finder) word(start, end int) Match {
	text := f.text
	if match := telegramToken(text, start); match.Verdict != 0 {
		return match
	}
	if match := vendorToken(text, start, end); match.Verdict != 0 {
		if strings.HasSuffix(text[:start], "Credential=") || strings.HasSuffix(text[:start], "AccessKeyId=") || followsCursorName(text, start) {
			return match.doubted()
		}
		return match
	}
	name, strength := introduction(text, start)
	if strength == None {
		return Match{}
	}
	token := strings.TrimRight(text[start:skip(text, end, func(c byte) bool { return c == '=' })], ".")
	match := Match{Start: start, End: start + len(token), Verdict: Sure, Name: name}
	if strings.EqualFold(name, "bearer") || strings.EqualFold(name, "basic") {
		match.Shape = "HTTP " + name + " credential"
	}
	introduced := Weak // after "token" or "secret" in a sentence, hex is as often a commit
	if strength >= Strong {
		introduced = Bare
	}
	switch {
	case strings.EqualFold(name, "basic") && !isLogin(token), !Random(token), Placeholder(token), at(text, end) == '(':
		return Match{}
	case Example(token), match.Shape == "" && !introduced.Holds(token), isMember(token):
		return match.doubted()
	}
	return match
}

// isMember reports whether a word is a qualified name in code, as in the declaration `pw pkgbits.PkgEncoder`.
func isMember(word string) bool {
	owner, member, _ := strings.Cut(word, ".")
	return len(owner) > 2 && all(owner, isLower) && member != "" && len(member) <= 24 && all(member, isLetter)
}

// introduction returns the name in "Bearer …", "the API key is …" or "password provided: …" that ends before i.
func introduction(text string, i int) (string, Strength) {
	for linked := false; ; linked = true {
		end := skipBack(text, i, func(c byte) bool { return isBlank(c) || isQuote(c) || oneOf(c, ":|,") })
		start := nameStart(text, end)
		name := text[start:end]
		switch {
		case !linked && links.has(name):
			i = start
		case at(text, end) == ',':
			return "", None // the end of a clause
		case !strings.ContainsAny(text[end:i], " \t|,"), !linked && strings.Contains(text[end:i], ":"):
			return "", None // an assignment, which has been judged
		case strings.EqualFold(name, "basic"):
			return name, Likely
		default:
			name, strength := ratePhrase(text, start, name)
			return name, strength
		}
	}
}

// followsCursorName reports whether what begins at i is the value of a name such as next_page_token.
func followsCursorName(text string, i int) bool {
	end := skipBack(text, i, func(c byte) bool { return isBlank(c) || isQuote(c) || oneOf(c, `:=\`) })
	return strings.HasPrefix(text[i:], "eyJ") && Paging(text[nameStart(text, end):end])
}

// privateKey reads the PEM block that opens at i, if it is a private key with a body. It may be cut short.
func privateKey(text string, i int) (Match, bool) {
	label := skip(text, i+len(pemOpening), func(c byte) bool { return isUpper(c) || isDigit(c) || c == ' ' })
	if !strings.Contains(text[i:label], "PRIVATE KEY") || !strings.HasPrefix(text[label:], "-----") {
		return Match{}, false
	}
	start := label + len("-----")
	end := len(text)
	if closing := strings.Index(text[start:], "-----"); closing >= 0 {
		end = start + closing
	}
	// The body runs from its first long line of base64 to its last line.
	first, last := 0, 0
	for line := start; line < end; line++ {
		lineEnd := skip(text[:end], line, func(c byte) bool { return isAlnum(c) || oneOf(c, "+/=") })
		if lineEnd-line >= 20 && Random(text[line:lineEnd]) && at(text, lineEnd) != '.' {
			if last = lineEnd; first == 0 {
				first = line
			}
		} else if first == 0 && line-start > 2*longestName || first != 0 && line-last > longestName {
			break
		}
		line = lineEnd
	}
	if first == 0 {
		return Match{}, false
	}
	if end-last <= longestName {
		last = end
	}
	return Match{Start: start, End: last, Verdict: Sure, Shape: "private key"}, true
}

package credential

import (
	"encoding/base64"
	"strings"
)

const (
	schemes   vocabulary = " bearer basic token bot apikey key digest negotiate ntlm oauth jwt ssws splunk dpop "
	stopWords vocabulary = " the a an is are to of not be and or for in with no as by if on at it from was must "
)

// Holds reports whether a value is a credential, given the strength of the name that it is under.
func (s Strength) Holds(value string) bool {
	if s == None {
		return false
	}
	value = strings.TrimSpace(value)
	if token := WithoutScheme(value); token != value {
		return !Placeholder(token) && (Random(token) || isLogin(token) || len(token) >= 8 && some(token, isDigit))
	}
	switch {
	case strings.HasPrefix(value, pemOpening):
		_, found := privateKey(value, 0)
		return found
	case Placeholder(value):
		return false
	case s >= Likely && (isSessionCookie(value) || isPassphrase(value, s)):
		return true
	case strings.ContainsAny(value, " \t\n"):
		return false
	case s == Bare && len(value) >= 32 && all(value, func(c byte) bool { return isHex(c) && !isUpper(c) }):
		return Random(value)
	case s <= Likely && isGeneratedName(value):
		return false
	case s <= Bare:
		return Random(value) && !isIdentifier(value) && !isCursor(value)
	case s == Likely:
		return Random(value) && !isUUID(value) && !strings.Contains(strings.TrimRight(value, "="), "=") || isLogin(value)
	case s == Strong:
		return len(value) >= 6 && isASCII(value) && some(value, isLetter) || len(value) >= 12 && all(value, isDigit)
	}
	return len(value) >= 4 && some(value, isAlnum)
}

// WithoutScheme returns the token of "Bearer token", "Basic token" and the like, and any other value as it is.
func WithoutScheme(value string) string {
	end := skip(value, 0, isLetter)
	if at(value, end) != ' ' || !schemes.has(value[:end]) {
		return value
	}
	if token := strings.TrimLeft(value[end:], " "); token != "" && !strings.Contains(token, " ") {
		return token
	}
	return value
}

func isASCII(value string) bool { return all(value, func(c byte) bool { return c < 0x80 }) }

// isPassphrase reports whether the value is a row of lower-case words that make no sentence.
func isPassphrase(value string, s Strength) bool {
	count := strings.Count(value, " ") + 1
	return (count >= 4 && s == Password || count == 12 || count == 24) &&
		all(value, func(c byte) bool { return isLower(c) || c == ' ' }) && !stopWords.hasAny(value)
}

// isSessionCookie reports whether the value is a list of cookies of which one signs its holder in.
func isSessionCookie(value string) bool {
	for cookie := range strings.SplitSeq(value, ";") {
		name, content, _ := strings.Cut(cookie, "=")
		if len(name) <= longestName && Random(content) &&
			(Named(name) || strings.Contains(strings.ToLower(name), "sess") || vocabulary(" sid auth ").hasAny(name)) {
			return true
		}
	}
	return false
}

// isIdentifier reports whether the value is a hash, a UUID or an address on a blockchain.
func isIdentifier(value string) bool {
	digest := strings.TrimPrefix(value[strings.LastIndexByte(value, ':')+1:], "0x")
	base58 := all(value, func(c byte) bool { return isAlnum(c) && !oneOf(c, "0OIl") })
	return all(digest, isHex) || isUUID(value) || base58 && (len(value) == 43 || len(value) == 44) ||
		strings.HasPrefix(value, "sha256-") || strings.HasPrefix(value, "sha512-")
}

// isGeneratedName reports whether the value is words and a short suffix, as in shop-db-7f9c8d6b5k.
func isGeneratedName(value string) bool {
	parts := strings.Split(value[:min(len(value), longestName)], "-")
	last := len(parts) - 1
	return last > 0 && len(parts[last]) <= 10 && !some(value, isUpper) && all(parts[0], isLower) && pronounceable(parts[0]) &&
		!Random(strings.Join(parts[:last], ""))
}

func isUUID(value string) bool {
	return len(value) == 36 && strings.Count(value, "-") == 4 && all(value, func(c byte) bool { return isHex(c) || c == '-' })
}

// isCursor reports whether the value is base64 of a position, such as offset=40 or {"page":2}.
func isCursor(value string) bool { return strings.ContainsAny(decodeText(value), "={:") }

// isLogin reports whether the value is base64 of user:password.
func isLogin(value string) bool {
	user, password, _ := strings.Cut(decodeText(value), ":")
	return all(user, func(c byte) bool { return isName(c) || c == '@' }) && !Placeholder(password) &&
		!Example(password) && user != "Aladdin" // the example in RFC 7617
}

// decodeText returns the printable text that a value is base64 of, or "".
func decodeText(value string) string {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	if text := string(decoded); err == nil && all(text, func(c byte) bool { return c >= ' ' && c < 0x7f }) {
		return text
	}
	return ""
}

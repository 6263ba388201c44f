package session

import (
	"regexp"
	"strings"
	"sync"
)

const passwordWords = `(?:pass ?(?:word|wd|wort|phrase|code)|kennwort|wachtwoord|contraseña|mot de passe` +
	`|access code|\b(?:pass|pwd?|pin|senha)\b)`

type passwordPatterns struct {
	word, yesOrNo, request, repeat, label, login, change *regexp.Regexp
}

var passwords = sync.OnceValue(func() passwordPatterns {
	return passwordPatterns{
		word:    regexp.MustCompile(`(?i)` + passwordWords),
		yesOrNo: regexp.MustCompile(`(?i)\by(?:es)?\]?/\[?no?\b\W*(?:[yn]\W*)?$`),
		request: regexp.MustCompile(`(?i)\b(?:enter|(?:re-?)?type|choose|give|confirm|repeat|what is)\b[^.]*\.*$|[:?]$|^\W*\w+\W*$`),
		repeat:  regexp.MustCompile(`(?i)^\W*(?:please )?(?:verify|confirm|again|repeat|re-?type|re-?enter)(?: it| again| to \w+)*\W*$`),
		label:   regexp.MustCompile(`(?i)` + passwordWords + `[^:?>.]{0,40}[:?>](.*)$`),
		login:   regexp.MustCompile(`(?i)^\s*(?:co|con|conn|connect|cr|create|cd|ch|login)\s+(?:"[^"]*"|\S+)\s+(\S.*)$`),
		change:  regexp.MustCompile(`(?i)^\s*@?(?:passw(?:or)?d\s+(?:([^\s=]+)[\s=]+)?|(?:newpassword|pcreate)\s[^=]*=\s*)(\S+)`),
	}
})

// asksForPassword judges the text before the cursor or, if that has no words,
// the line above. In doubt it says yes: that only hides some keys.
func asksForPassword(prompt, lineAbove string) bool {
	p := passwords()
	if strings.Trim(prompt, " :>?*.-_[]") == "" {
		prompt = lineAbove
		if !p.request.MatchString(prompt) {
			return false
		}
	}
	return p.word.MatchString(prompt) && !p.yesOrNo.MatchString(prompt) || p.repeat.MatchString(prompt)
}

// afterPasswordLabel returns what follows a label such as "Password:" in a line.
func afterPasswordLabel(line string) (string, bool) {
	if !strings.ContainsAny(line, ":?>") {
		return "", false
	}
	match := passwords().label.FindStringSubmatch(line)
	if match == nil || passwords().yesOrNo.MatchString(strings.TrimSuffix(line, match[1])) {
		return "", false
	}
	return strings.TrimSpace(match[1]), true
}

// passwordsInCommand finds the passwords in the commands of a MUD that has no
// prompt for them, such as "connect NAME PASSWORD".
func passwordsInCommand(line string) []string {
	if match := passwords().login.FindStringSubmatch(line); match != nil {
		return match[1:]
	}
	if match := passwords().change.FindStringSubmatch(line); match != nil {
		return match[1:]
	}
	return nil
}

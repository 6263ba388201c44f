// Package game reads the text of Trade Wars 2002: what it says about the
// player, and when it is waiting for keys. It reports only what was printed.
package game

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// MaxVisitedListed is how many of the visited sectors a State lists.
const MaxVisitedListed = 200

// State is what the screens have shown. A value never shown is left out.
type State struct {
	Sector          *int   `json:"sector,omitempty" doc:"The sector that the ship is in."`
	Warps           []int  `json:"warps" doc:"Sectors one warp away; empty until shown for this sector."`
	UnexploredWarps []int  `json:"unexplored_warps" doc:"The warps that the game printed in parentheses."`
	Credits         *int64 `json:"credits,omitempty" doc:"Credits on hand, as last shown."`
	Turns           *int64 `json:"turns,omitempty" doc:"Turns left, as last shown."`
	SectorsVisited  []int  `json:"sectors_visited" doc:"Sectors in order of first visit; the last 200 at most."`
	VisitedCount    int    `json:"sectors_visited_count" doc:"How many different sectors were visited."`
}

// Tracker follows a game line by line. Its zero value is ready to use.
type Tracker struct {
	sector            *int
	warps, unexplored []int
	credits, turns    *int64
	visited           []int
	seen              map[int]bool

	// A scan or a probe prints other sectors in the same form as the ship's own.
	scanning  bool
	elsewhere bool // the sector last printed is not the ship's
}

type patterns struct {
	chat, scan, prompt, sector, position, warps, warp, credits, turns *regexp.Regexp
}

// Sector numbers have at most five digits, which bounds the list of visits.
var lines = sync.OnceValue(func() patterns {
	const amount = `(\d{1,3}(?:,\d{3}){1,4}|\d{1,15})\b`
	return patterns{
		chat:     regexp.MustCompile(`^[RFP] \S`),
		scan:     regexp.MustCompile(`^(?:Long Range Scan|Probe entering sector)`),
		prompt:   regexp.MustCompile(`^(?:\w+ c|C)ommand \[TL=[\d:]+\]:\[(\d{1,5})\](?: \(\?=Help\)\?? *:?)?`),
		sector:   regexp.MustCompile(`^Sector *: *(\d{1,5})\b`),
		position: regexp.MustCompile(`^(?:Current Sector *: *(\d{1,5})\b|Sect (\d{1,5})│)`),
		warps:    regexp.MustCompile(`^Warps to Sector\(s\) *:([-\d ()]*)`),
		warp:     regexp.MustCompile(`(\(?) *\b(\d{1,5})\b`),
		credits: regexp.MustCompile(`^You (?:only |now )?have ` + amount + ` credits?(?:[.,!]| and| on hand| left|$)` +
			`|(?:^|  )Credits *: *` + amount + `|│Creds ` + amount),
		turns: regexp.MustCompile(`^(?:You have|\w+ turns? deducted,)(?: .*?)?? ` + amount + ` turns? (?:left|this Stardate)` +
			`|(?:^|  )Turns(?: [Ll]eft)? *: *` + amount + `|│Turns ` + amount),
	}
})

// Observe takes a finished line of the game's text.
func (t *Tracker) Observe(line string) {
	line = strings.TrimSpace(line)
	if !worthReading(line) || lines().chat.MatchString(line) {
		return
	}
	p := lines()
	line = t.observePrompt(line)
	if p.scan.MatchString(line) {
		t.scanning = true
	}
	if sector := number(p.sector, line); sector != nil {
		if !t.scanning {
			t.arrive(int(*sector))
		}
		t.elsewhere = t.sector == nil || *t.sector != int(*sector)
	}
	if sector := number(p.position, line); sector != nil {
		t.arrive(int(*sector))
	}
	if list := p.warps.FindStringSubmatch(line); list != nil && !t.elsewhere {
		t.setWarps(list[1])
	}
	if credits := number(p.credits, line); credits != nil {
		t.credits = credits
	}
	if turns := number(p.turns, line); turns != nil {
		t.turns = turns
	} else if strings.HasPrefix(line, "You don't have any turns left") {
		t.turns = new(int64)
	}
}

// worthReading spares the patterns most of a board's text, and all of a flood.
func worthReading(line string) bool {
	return slices.ContainsFunc([]string{"Sect", "sector", "Scan", "[TL=", "credit", "Credits", "Creds", " turn", "Turns"},
		func(part string) bool { return strings.Contains(line, part) })
}

// ObservePrompt takes the unfinished line at the cursor. Only a command prompt
// is read, since any other number there may be cut short.
func (t *Tracker) ObservePrompt(line string) { t.observePrompt(line) }

// observePrompt returns what follows the command prompt, if there is one.
func (t *Tracker) observePrompt(line string) string {
	sector := number(lines().prompt, line)
	if sector == nil {
		return line
	}
	t.scanning, t.elsewhere = false, false
	t.arrive(int(*sector))
	return strings.TrimSpace(lines().prompt.ReplaceAllString(line, ""))
}

func (t *Tracker) arrive(sector int) {
	if t.sector != nil && *t.sector == sector {
		return
	}
	t.sector, t.warps, t.unexplored = &sector, nil, nil
	if t.seen == nil {
		t.seen = map[int]bool{}
	}
	if !t.seen[sector] {
		t.seen[sector] = true
		t.visited = append(t.visited, sector)
	}
}

func (t *Tracker) setWarps(list string) {
	t.warps, t.unexplored = nil, nil
	for _, warp := range lines().warp.FindAllStringSubmatch(list, -1) {
		sector, _ := strconv.Atoi(warp[2]) // five digits at most
		t.warps = append(t.warps, sector)
		if warp[1] != "" {
			t.unexplored = append(t.unexplored, sector)
		}
	}
}

// number returns the digits that the pattern captured, in whichever group.
func number(pattern *regexp.Regexp, line string) *int64 {
	groups := pattern.FindStringSubmatch(line)
	if groups == nil {
		return nil
	}
	n, _ := strconv.ParseInt(strings.ReplaceAll(strings.Join(groups[1:], ""), ",", ""), 10, 64) // 15 digits at most
	return &n
}

// State returns a copy of what is known.
func (t *Tracker) State() State {
	return State{
		Sector:          t.sector,
		Warps:           append([]int{}, t.warps...),
		UnexploredWarps: append([]int{}, t.unexplored...),
		Credits:         t.credits,
		Turns:           t.turns,
		SectorsVisited:  append([]int{}, t.visited[max(len(t.visited)-MaxVisitedListed, 0):]...),
		VisitedCount:    len(t.visited),
	}
}

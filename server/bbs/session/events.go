package session

import (
	"slices"
	"time"
)

const maxEvents = 500

// EventType is a kind of event.
type EventType string

// The kinds of event.
const (
	EventConnect    EventType = "connect"
	EventPrompt     EventType = "prompt"
	EventSend       EventType = "send"
	EventMatch      EventType = "match"
	EventTimeout    EventType = "timeout"
	EventGoal       EventType = "goal"
	EventDisconnect EventType = "disconnect"
)

// Values lists the kinds, for schemas.
func (EventType) Values() []string {
	return []string{
		string(EventConnect), string(EventPrompt), string(EventSend), string(EventMatch),
		string(EventTimeout), string(EventGoal), string(EventDisconnect),
	}
}

// Event is something that happened in a session.
type Event struct {
	Number   int       `json:"number" doc:"Counts from 1 in each session."`
	Time     time.Time `json:"time"`
	Type     EventType `json:"event_type"`
	Detail   string    `json:"detail,omitempty" doc:"The board, prompt, keys, pattern, goal or reason."`
	Withheld bool      `json:"withheld,omitempty" doc:"The keys are left out, since they were or may have been a password."`
}

type loggedEvent struct {
	Event
	// entry is what the keys belong to. It may be withheld after they are logged.
	entry *entry
}

type eventLog struct {
	recent []loggedEvent
	total  int
}

func (l *eventLog) add(kind EventType, detail string) {
	l.total++
	event := Event{Number: l.total, Time: time.Now().UTC().Truncate(time.Millisecond), Type: kind, Detail: detail}
	l.recent = appendBounded(l.recent, loggedEvent{Event: event}, maxEvents)
}

func (l *eventLog) addKeys(keys string, e *entry) {
	l.add(EventSend, keys)
	l.recent[len(l.recent)-1].entry = e
}

// Events returns the latest events, oldest first, of one kind unless that is empty.
func (s *Session) Events(limit int, kind EventType) []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	var events []Event
	for _, logged := range slices.Backward(s.events.recent) {
		if len(events) == limit || kind != "" && logged.Type != kind {
			continue
		}
		event := logged.Event
		if logged.entry != nil && logged.entry.withheld {
			event.Detail, event.Withheld = "", true
		}
		event.Detail = s.typing.mask(event.Detail)
		events = append(events, event)
	}
	slices.Reverse(events)
	return events
}

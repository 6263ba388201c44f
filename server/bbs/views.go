package bbs

import (
	"context"
	"net/http"

	"github.com/lorekeeper/lorekeeper/server/bbs/session"
	"github.com/lorekeeper/lorekeeper/server/route"
	"github.com/lorekeeper/lorekeeper/server/tw2002/game"
)

// Progress is where the player stands in the game.
type Progress struct {
	game.State
	Goal string `json:"goal,omitempty" doc:"What the agent last said it is trying to do."`
}

// ProgressOf returns a session's progress.
func ProgressOf(s *session.Session) Progress {
	state, goal := s.Game()
	return Progress{State: state, Goal: goal}
}

// BotState is the body of bbs_debug_bot_state.
type BotState struct {
	session.Status
	Progress
}

// LearningState is the body of bbs_debug_learning_state.
type LearningState struct {
	session.Status
	Prompts []session.PromptCount `json:"prompts" doc:"The commonest first."`
	Buffer  *session.Buffer       `json:"buffer,omitempty"`
}

// EventQuery is the input of bbs_debug_session_events.
type EventQuery struct {
	Limit     int               `json:"limit,omitempty" default:"50" minimum:"1" maximum:"500" doc:"The most events to return; 50 unless given."`
	EventType session.EventType `json:"event_type,omitempty" doc:"Only events of this kind."`
	SessionChoice
}

// SessionEvents is the body of bbs_debug_session_events.
type SessionEvents struct {
	session.Status
	Events []session.Event `json:"events" doc:"The latest events, oldest first."`
}

// views holds the read-only operations. None touches a board or a session's idle time.
type views struct {
	pool     *session.Pool
	registry *route.Registry
}

func (v views) register() {
	route.Add(v.registry, route.Operation{
		Name: "bbs_debug_bot_state", Title: "Show the game state",
		Description: "What a session's screens have shown of Trade Wars 2002 (sector, warps, credits, turns, " +
			"sectors visited) and the current goal. What was never shown is left out.",
		Method: http.MethodGet, Path: "/api/v1/bbs/debug/bot-state",
	}, v.botState)
	route.Add(v.registry, route.Operation{
		Name: "bbs_debug_learning_state", Title: "Show the prompts seen",
		Description: "The prompts at which the board has stopped in a session, how often, and the state of the screen buffer.",
		Method:      http.MethodGet, Path: "/api/v1/bbs/debug/learning-state",
	}, v.learningState)
	route.Add(v.registry, route.Operation{
		Name: "bbs_debug_llm_stats", Title: "Show model usage",
		Description: "Tokens, cache use and cost, from the stored traces whose conversation id is the session_id.",
		Method:      http.MethodGet, Path: "/api/v1/bbs/debug/llm-stats",
	}, v.llmStats)
	route.Add(v.registry, route.Operation{
		Name: "bbs_debug_session_events", Title: "Show recent events",
		Description: "A session's latest events: prompts, keys sent, matches, timeouts, goals, and its start and end.",
		Method:      http.MethodGet, Path: "/api/v1/bbs/debug/session-events",
	}, v.sessionEvents)
}

// find returns no session and no error when nothing is connected, which is an ordinary answer for a view.
func (v views) find(in SessionChoice) (*session.Session, session.Status, error) {
	s, err := v.pool.Find(in.SessionID)
	if s == nil {
		return nil, session.Status{Message: "No board is connected."}, err
	}
	return s, s.Status(), nil
}

func (v views) botState(_ context.Context, in SessionChoice) (BotState, error) {
	s, status, err := v.find(in)
	if s == nil {
		return BotState{Status: status}, err
	}
	return BotState{Status: status, Progress: ProgressOf(s)}, nil
}

func (v views) learningState(_ context.Context, in SessionChoice) (LearningState, error) {
	s, status, err := v.find(in)
	if s == nil {
		return LearningState{Status: status}, err
	}
	return LearningState{Status: status, Prompts: s.Prompts(), Buffer: new(s.Buffer())}, nil
}

func (v views) sessionEvents(_ context.Context, in EventQuery) (SessionEvents, error) {
	s, status, err := v.find(in.SessionChoice)
	if s == nil {
		return SessionEvents{Status: status}, err
	}
	return SessionEvents{Status: status, Events: s.Events(in.Limit, in.EventType)}, nil
}

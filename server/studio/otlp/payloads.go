package otlp

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/lorekeeper/lorekeeper/server/studio/trace"
)

// payloadNames lists the places where instrumentations put one side of a call.
type payloadNames struct {
	whole   []string // attributes, of the span or of an event, that hold it all
	indexed []string // prefixes of attributes such as gen_ai.prompt.0.content
	events  []string // events that each hold one message
}

// takePayloads moves an observation's input and output out of its attributes and events.
func takePayloads(o *trace.Observation) {
	o.Input = take(&o.Detail, payloadNames{
		whole: []string{
			"gen_ai.input.messages", "gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text", "gen_ai.prompt", "input.value",
			"traceloop.entity.input", "langfuse.observation.input", "ai.prompt.messages", "ai.prompt", "ai.toolCall.args",
		},
		indexed: []string{"gen_ai.prompt.", "llm.input_messages."},
		events:  []string{"gen_ai.system.message", "gen_ai.user.message", "gen_ai.assistant.message", "gen_ai.tool.message"},
	})
	o.Output = take(&o.Detail, payloadNames{
		whole: []string{
			"gen_ai.output.messages", "gen_ai.tool.call.result", "gen_ai.retrieval.documents", "gen_ai.completion", "output.value",
			"traceloop.entity.output", "langfuse.observation.output", "ai.response.text", "ai.response.object",
			"ai.response.toolCalls", "ai.toolCall.result",
		},
		indexed: []string{"gen_ai.completion.", "llm.output_messages."},
		events:  []string{"gen_ai.choice"},
	})
}

func take(detail *trace.Detail, names payloadNames) string {
	if payload := takeWhole(detail.Attributes, names.whole); payload != "" {
		return payload
	}
	for _, event := range detail.Events {
		if payload := takeWhole(event.Attributes, names.whole); payload != "" {
			return payload
		}
	}
	for _, prefix := range names.indexed {
		if messages := takeIndexed(detail.Attributes, prefix); len(messages) > 0 {
			return encodeMessages(messages)
		}
	}
	var messages []trace.Attributes
	detail.Events = slices.DeleteFunc(detail.Events, func(event trace.Event) bool {
		isMessage := slices.Contains(names.events, event.Name)
		if isMessage {
			event.Attributes["event.name"] = cmp.Or(event.Attributes["event.name"], event.Name)
			messages = append(messages, event.Attributes)
		}
		return isMessage
	})
	return encodeMessages(messages)
}

func takeWhole(attributes trace.Attributes, keys []string) string {
	for _, key := range keys {
		if payload := attributes[key]; payload != "" {
			delete(attributes, key)
			return payload
		}
	}
	return ""
}

func takeIndexed(attributes trace.Attributes, prefix string) []trace.Attributes {
	byIndex := map[int]trace.Attributes{}
	for key, value := range attributes {
		rest, found := strings.CutPrefix(key, prefix)
		if !found {
			continue
		}
		number, field, _ := strings.Cut(rest, ".")
		index, err := strconv.Atoi(number)
		if err != nil {
			continue
		}
		if byIndex[index] == nil {
			byIndex[index] = trace.Attributes{}
		}
		byIndex[index][field] = value
		delete(attributes, key)
	}
	if len(byIndex) == 0 {
		return nil
	}
	var messages []trace.Attributes
	for _, index := range slices.Sorted(maps.Keys(byIndex)) {
		messages = append(messages, byIndex[index])
	}
	return messages
}

func encodeMessages(messages []trace.Attributes) string {
	if len(messages) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(messages, json.Deterministic(true)) // valid text always encodes
	return string(encoded)
}

package studio

import (
	"cmp"
	"context"
	"slices"

	"github.com/lorekeeper/lorekeeper/server/route"
	"github.com/lorekeeper/lorekeeper/server/studio/trace"
)

type llmCallQuery struct {
	ofTrace
	withStatus
	Model string `json:"model,omitzero" maxLength:"256" doc:"Only calls to this model."`
	paging
}

type toolCallQuery struct {
	ofTrace
	withStatus
	Tool string `json:"tool,omitzero" maxLength:"256" doc:"Only calls to this tool."`
	paging
}

// Call is what model calls and tool calls have in common.
type Call struct {
	Observation
	Error  string `json:"error,omitzero"`
	Input  string `json:"input,omitzero" doc:"The start of it."`
	Output string `json:"output,omitzero" doc:"The start of it."`
}

// LLMCall is one request to a model.
type LLMCall struct {
	Call
	Model        string `json:"model"`
	Provider     string `json:"provider,omitzero"`
	FinishReason string `json:"finish_reason,omitzero"`
	Usage        Usage  `json:"usage"`
}

// ToolCall is one run of a tool.
type ToolCall struct {
	Call
	Tool       string `json:"tool"`
	ToolCallID string `json:"tool_call_id,omitzero"`
}

// Calls is a page of a trace's calls.
type Calls[T any] struct {
	TraceID string `json:"trace_id"`
	Total   int    `json:"total" doc:"Calls on all pages."`
	Calls   []T    `json:"calls" doc:"In order of start."`
	answer
}

func addCalls(r routes) {
	addTool(r, route.Operation{
		Name: "studio_get_llm_calls", Title: "Get a trace's model calls", Path: "/api/v1/traces/{trace_id}/llm-calls",
		Description: "Lists a run's calls to models, with tokens, cache, cost, finish reason and the start of each prompt and reply.",
	}, getLLMCalls)
	addTool(r, route.Operation{
		Name: "studio_get_tool_calls", Title: "Get a trace's tool calls", Path: "/api/v1/traces/{trace_id}/tool-calls",
		Description: "Lists the tools that a run called, with errors and the start of each call's arguments and result.",
	}, getToolCalls)
}

func getLLMCalls(ctx context.Context, repository Repository, q llmCallQuery) (Calls[LLMCall], error) {
	tree, err := loadTree(ctx, repository, q.TraceID)
	if err != nil {
		return Calls[LLMCall]{}, err
	}
	var spans []*trace.Span
	for i, charge := range tree.Charges() {
		if charge.Call && q.selects(tree[i].Span) && (q.Model == "" || q.Model == charge.Model) {
			spans = append(spans, tree[i].Span)
		}
	}
	return pageOfCalls(ctx, repository, q.TraceID, q.paging, spans, func(call Call, o *trace.Observation) LLMCall {
		return LLMCall{call, cmp.Or(o.Model, trace.UnknownModel), o.Detail.Provider, o.Detail.FinishReason, publishUsage(o.Usage)}
	})
}

func getToolCalls(ctx context.Context, repository Repository, q toolCallQuery) (Calls[ToolCall], error) {
	tree, err := loadTree(ctx, repository, q.TraceID)
	if err != nil {
		return Calls[ToolCall]{}, err
	}
	var spans []*trace.Span
	for _, node := range tree {
		if node.Kind == trace.KindTool && q.selects(node.Span) && (q.Tool == "" || q.Tool == node.Tool) {
			spans = append(spans, node.Span)
		}
	}
	return pageOfCalls(ctx, repository, q.TraceID, q.paging, spans, func(call Call, o *trace.Observation) ToolCall {
		return ToolCall{call, o.Tool, o.Detail.ToolCallID}
	})
}

func pageOfCalls[T any](
	ctx context.Context, repository Repository, traceID hexID, pages paging, spans []*trace.Span, publish func(Call, *trace.Observation) T,
) (result Calls[T], err error) {
	const payloadChars = 300
	slices.SortStableFunc(spans, func(a, b *trace.Span) int { return cmp.Compare(a.Start, b.Start) })
	reader := observationReader{repository: repository, traceID: traceID.stored()}
	result.TraceID, result.Total = reader.traceID, len(spans)
	result.Calls, err = loadPage(&result.Meta, pages, fromOffset(spans, pages), func(span *trace.Span) (T, error) {
		o, err := reader.load(ctx, span)
		call := Call{Observation: publishObservation(span), Input: reader.of(o.Input, payloadChars), Output: reader.of(o.Output, payloadChars)}
		if span.Failed {
			call.Error = reader.of(o.Message(), payloadChars)
		}
		return publish(call, &o), err
	})
	reader.report(&result.Meta)
	return result, err
}

package otlp

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/lorekeeper/lorekeeper/server/studio/trace"
)

// readConventions fills in what an observation's attributes say of models, tools and usage.
// Each list of names starts with the current gen_ai convention. Then come its older
// names, and those of OpenLLMetry, OpenInference, Langfuse and Vercel's AI SDK.
func readConventions(o *trace.Observation, resource trace.Attributes) {
	a := o.Detail.Attributes
	o.Operation = label(first(a, "gen_ai.operation.name", "llm.request.type", "openinference.span.kind",
		"traceloop.span.kind", "langfuse.observation.type", "ai.operationId"))
	o.Model = label(first(a, "gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "embedding.model_name",
		"langfuse.observation.model.name", "ai.response.model", "ai.model.id"))
	o.Tool = label(first(a, "gen_ai.tool.name", "tool.name", "ai.toolCall.name"))
	o.Conversation = label(cmp.Or(conversation(a), conversation(resource)))
	o.Usage = usage(a)
	o.Kind = kind(&o.Span)
	if o.Kind == trace.KindTool {
		o.Tool = cmp.Or(o.Tool, label(a["traceloop.entity.name"]), strings.TrimPrefix(o.Name, "execute_tool "))
	}
	o.Detail.Provider = label(first(a, "gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system", "ai.model.provider"))
	o.Detail.ToolCallID = label(first(a, "gen_ai.tool.call.id", "tool_call.id", "ai.toolCall.id"))
	reasons := first(a, "gen_ai.response.finish_reasons", "gen_ai.response.finish_reason",
		"gen_ai.completion.0.finish_reason", "llm.finish_reason", "ai.response.finishReason")
	o.Detail.FinishReason = label(strings.ReplaceAll(strings.Trim(reasons, "[]"), `"`, ""))
}

func conversation(a trace.Attributes) string {
	return first(a, "gen_ai.conversation.id", "session.id", "langfuse.session.id",
		"traceloop.association.properties.session_id", "ai.telemetry.metadata.sessionId")
}

func usage(a trace.Attributes) trace.Usage {
	tokens := func(keys ...string) int64 { return int64(figure(a, keys...)) }
	return trace.Usage{
		Input: tokens("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt",
			"ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"),
		Output: tokens("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion",
			"ai.usage.outputTokens", "ai.usage.completionTokens"),
		CacheRead: tokens("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens",
			"gen_ai.usage.cache_read_tokens", "gen_ai.usage.input_tokens.cached", "gen_ai.usage.cached_tokens",
			"gen_ai.usage.details.cache_read_tokens", "llm.token_count.prompt_details.cache_read", "ai.usage.cachedInputTokens"),
		CacheWrite: tokens("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_write.input_tokens",
			"gen_ai.usage.cache_creation_input_tokens", "gen_ai.usage.cache_write_tokens", "gen_ai.usage.input_tokens.cache_write",
			"gen_ai.usage.details.cache_write_tokens", "llm.token_count.prompt_details.cache_write"),
		Reasoning: tokens("gen_ai.usage.reasoning.output_tokens", "gen_ai.usage.reasoning_tokens",
			"gen_ai.usage.output_tokens.reasoning", "llm.token_count.completion_details.reasoning", "ai.usage.reasoningTokens"),
		// No convention names cost.
		Cost: cmp.Or(
			figure(a, "gen_ai.usage.cost", "gen_ai.usage.total_cost", "gen_ai.usage.cost_usd", "gen_ai.cost.total_cost", "llm.cost.total", "operation.cost"),
			figure(a, "gen_ai.usage.input_cost", "llm.cost.prompt")+figure(a, "gen_ai.usage.output_cost", "llm.cost.completion")),
	}
}

func kind(span *trace.Span) trace.Kind {
	switch operation := strings.ToLower(span.Operation); operation {
	case "chat", "text_completion", "generate_content", "completion", "llm", "generation":
		return trace.KindLLM
	case "embeddings", "embedding", "ai.embed.doembed", "ai.embedmany.doembed":
		return trace.KindEmbedding
	case "execute_tool", "tool", "ai.toolcall":
		return trace.KindTool
	case "invoke_agent", "invoke_workflow", "agent", "workflow":
		return trace.KindAgent
	case "retrieval", "retriever":
		return trace.KindRetrieval
	case "create_agent", "plan", "chain", "task":
		return trace.KindSpan
	default:
		// Vercel's ai.generateText wraps the calls, which are named like ai.generateText.doGenerate.
		if strings.HasPrefix(operation, "ai.") && !strings.Contains(operation, ".do") {
			return trace.KindAgent
		}
	}
	switch {
	case span.Model != "" && span.Tool == "" || span.Usage.Tokens() > 0:
		return trace.KindLLM
	case span.Tool != "":
		return trace.KindTool
	default:
		return trace.KindSpan
	}
}

func first(a trace.Attributes, keys ...string) string {
	for _, key := range keys {
		if value := a[key]; value != "" {
			return value
		}
	}
	return ""
}

// figure returns the first of the attributes that is a believable count or cost, in whatever type it was sent.
func figure(a trace.Attributes, keys ...string) float64 {
	const beyondAnyCall = 1e10
	for _, key := range keys {
		if text, found := a[key]; found {
			if value, err := strconv.ParseFloat(text, 64); err == nil && value > 0 && value < beyondAnyCall {
				return value
			}
		}
	}
	return 0
}

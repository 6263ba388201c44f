package otlp

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/lorekeeper/lorekeeper/server/studio/trace"
)

// unnamedService is OpenTelemetry's own name for a service that gives none.
const unnamedService = "unknown_service"

// readSources converts a batch. One invalid span fails it all.
func readSources(batch ptrace.Traces) ([]trace.Source, error) {
	var sources []trace.Source
	for i, resource := range batch.ResourceSpans().All() {
		attributes := readAttributes(resource.Resource().Attributes())
		source := trace.Source{Project: cmp.Or(label(attributes["service.name"]), unnamedService), Resource: attributes}
		for j, scope := range resource.ScopeSpans().All() {
			scopeName := clean(scope.Scope().Name())
			for k, span := range scope.Spans().All() {
				if err := check(span); err != nil {
					return nil, fmt.Errorf("resourceSpans[%d].scopeSpans[%d].spans[%d] %w", i, j, k, err)
				}
				source.Observations = append(source.Observations, readSpan(span, scopeName, &source))
			}
		}
		if len(source.Observations) > 0 {
			sources = append(sources, source)
		}
	}
	return sources, nil
}

func check(span ptrace.Span) error {
	switch {
	case span.TraceID().IsEmpty():
		return errors.New("has no traceId, or one of all zeros")
	case span.SpanID().IsEmpty():
		return errors.New("has no spanId, or one of all zeros")
	case max(span.StartTimestamp(), span.EndTimestamp()) > math.MaxInt64:
		return errors.New("has a time after the year 2262")
	}
	return nil
}

func readSpan(span ptrace.Span, scopeName string, source *trace.Source) trace.Observation {
	o := trace.Observation{TraceID: span.TraceID().String()}
	o.ID, o.ParentID, o.Project = span.SpanID().String(), span.ParentSpanID().String(), source.Project
	// A missing time, or a clock that went back, gives a span of no length and not one of decades.
	o.Start = int64(cmp.Or(span.StartTimestamp(), span.EndTimestamp()))
	o.End = max(o.Start, int64(span.EndTimestamp()))
	o.Detail.Attributes = readAttributes(span.Attributes())
	for _, event := range span.Events().All() {
		o.Detail.Events = append(o.Detail.Events, trace.Event{
			Name:       label(clean(event.Name())),
			Time:       int64(min(event.Timestamp(), pcommon.Timestamp(math.MaxInt64))),
			Attributes: readAttributes(event.Attributes()),
		})
	}
	for _, link := range span.Links().All() {
		o.Detail.Links = append(o.Detail.Links, trace.Link{TraceID: link.TraceID().String(), SpanID: link.SpanID().String()})
	}

	name := clean(span.Name())
	o.Name = label(name)
	// The conventions set error.type only on an operation that ended in an error.
	code := span.Status().Code()
	o.Failed = code == ptrace.StatusCodeError || code == ptrace.StatusCodeUnset && o.Detail.Attributes["error.type"] != ""

	// What has no field of its own, or is too long for it, is kept as an attribute.
	keep := func(key, value string, wanted bool) {
		if wanted && value != "" {
			o.Detail.Attributes[key] = value
		}
	}
	keep("otel.scope.name", scopeName, true)
	keep("otel.span.kind", span.Kind().String(), span.Kind() > ptrace.SpanKindInternal)
	keep("otel.span.name", name, name != o.Name)
	keep(trace.StatusMessageKey, clean(span.Status().Message()), true)
	o.Problem = label(o.Message())

	readConventions(&o, source.Resource)
	takePayloads(&o)
	return o
}

func label(text string) string { return trace.Clip(text, trace.MaxLabel) }

package studio

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lorekeeper/lorekeeper/server/route"
	"github.com/lorekeeper/lorekeeper/server/studio/trace"
)

type compareQuery struct {
	ofTrace
	OtherTraceID hexID `json:"other_trace_id" maxLength:"64" doc:"The trace to compare with it."`
	paging
}

// Comparison sets two traces side by side.
type Comparison struct {
	Trace      Trace             `json:"trace"`
	Other      Trace             `json:"other"`
	Delta      Figures           `json:"delta" doc:"other minus trace."`
	Total      int               `json:"total" doc:"Operations on all pages."`
	Operations []OperationChange `json:"operations" doc:"Changes in errors first, then the largest changes in time."`
	answer
}

// Figures are the measures that traces are compared by.
type Figures struct {
	Observations int     `json:"observation_count"`
	Errors       int     `json:"error_count"`
	DurationMS   float64 `json:"duration_ms"`
	TotalTokens  int64   `json:"total_tokens"`
	CostUSD      float64 `json:"cost_usd"`
}

// OperationChange compares the sums of the observations with one name and kind.
type OperationChange struct {
	Name  string     `json:"name"`
	Kind  trace.Kind `json:"kind"`
	Trace Figures    `json:"trace"`
	Other Figures    `json:"other"`
	Delta Figures    `json:"delta"`
}

func addCompare(r routes) {
	addTool(r, route.Operation{
		Name: "studio_compare_traces", Title: "Compare two traces", Path: "/api/v1/traces/{trace_id}/compare/{other_trace_id}",
		Description: "Shows how one run differs from another in time, errors, tokens and cost, in all and for each named operation.",
	}, compareTraces)
}

func compareTraces(ctx context.Context, repository Repository, q compareQuery) (result Comparison, err error) {
	type operation struct {
		name string
		kind trace.Kind
	}
	var (
		summaries  [2]trace.Summary
		operations []*OperationChange
		byName     = map[operation]*OperationChange{}
	)
	for side, id := range []hexID{q.TraceID, q.OtherTraceID} {
		tree, err := loadTree(ctx, repository, id)
		if err != nil {
			return result, err
		}
		summaries[side] = tree.Summary(id.stored())
		for i, charge := range tree.Charges() {
			node := tree[i]
			change := byName[operation{node.Name, node.Kind}]
			if change == nil {
				change = &OperationChange{Name: node.Name, Kind: node.Kind}
				byName[operation{node.Name, node.Kind}], operations = change, append(operations, change)
			}
			sum := [...]*Figures{&change.Trace, &change.Other}[side]
			*sum = sum.plus(1, figures(trace.Summary{Spans: 1, Errors: trace.Count(node.Failed), Duration: node.Duration(), Usage: charge.Usage}))
		}
	}
	for _, change := range operations {
		change.Delta = change.Other.plus(-1, change.Trace)
	}
	slices.SortStableFunc(operations, func(a, b *OperationChange) int {
		return cmp.Or(
			trace.Count(b.Delta.Errors != 0)-trace.Count(a.Delta.Errors != 0),
			cmp.Compare(math.Abs(b.Delta.DurationMS), math.Abs(a.Delta.DurationMS)))
	})
	result.Trace, result.Other = publishTrace(summaries[0]), publishTrace(summaries[1])
	result.Delta, result.Total = figures(summaries[1]).plus(-1, figures(summaries[0])), len(operations)
	result.Operations = page(&result.Meta, q.paging, fromOffset(operations, q.paging), func(change *OperationChange) OperationChange { return *change })
	return result, nil
}

func figures(s trace.Summary) Figures {
	return Figures{s.Spans, s.Errors, milliseconds(s.Duration), s.Usage.Tokens(), s.Usage.Cost}
}

// plus returns f with other added, or for a sign of -1 taken away.
func (f Figures) plus(sign int, other Figures) Figures {
	return Figures{
		Observations: f.Observations + sign*other.Observations,
		Errors:       f.Errors + sign*other.Errors,
		DurationMS:   denoised(f.DurationMS+float64(sign)*other.DurationMS, 1e6),
		TotalTokens:  f.TotalTokens + int64(sign)*other.TotalTokens,
		CostUSD:      dollars(f.CostUSD + float64(sign)*other.CostUSD),
	}
}

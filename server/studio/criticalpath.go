package studio

import (
	"cmp"
	"context"
	"slices"

	"github.com/lorekeeper/lorekeeper/server/route"
	"github.com/lorekeeper/lorekeeper/server/studio/trace"
)

type pathQuery struct {
	ofSubtree
	Sort string `json:"sort,omitzero" enum:"time,slowest" default:"time" doc:"Steps in order of start, or by self_ms."`
	paging
}

// CriticalPath is a page of the chain of observations that set a duration.
type CriticalPath struct {
	TraceID    string     `json:"trace_id"`
	DurationMS float64    `json:"duration_ms" doc:"untraced_ms plus every step's self_ms."`
	UntracedMS float64    `json:"untraced_ms" doc:"Time that belongs to no step."`
	Bottleneck *PathStep  `json:"bottleneck,omitzero" doc:"The step with the most self_ms."`
	Total      int        `json:"total" doc:"Steps on all pages."`
	Steps      []PathStep `json:"steps"`
	answer
}

// PathStep is an observation on the critical path.
type PathStep struct {
	Observation
	Depth  int     `json:"depth"`
	SelfMS float64 `json:"self_ms" doc:"Its time on the path, less that of its children there."`
}

func addCriticalPath(r routes) {
	addTool(r, route.Operation{
		Name: "studio_get_critical_path", Title: "Get a trace's critical path", Path: "/api/v1/traces/{trace_id}/critical-path",
		Description: "Tells why a run was slow: the observations that it waited for, and the time that each added. Work that ran beside them is left out.",
	}, getCriticalPath)
}

func getCriticalPath(ctx context.Context, repository Repository, q pathQuery) (result CriticalPath, err error) {
	tree, top, err := q.load(ctx, repository)
	if err != nil {
		return result, err
	}
	path := tree.CriticalPath(top)
	publish := func(step trace.Step) PathStep {
		return PathStep{publishObservation(tree[step.Node].Span), tree[step.Node].Depth, milliseconds(step.Self)}
	}
	slowestFirst := func(a, b trace.Step) int { return cmp.Compare(b.Self, a.Self) }
	if len(path.Steps) > 0 {
		result.Bottleneck = new(publish(slices.MinFunc(path.Steps, slowestFirst)))
	}
	if q.Sort == "slowest" {
		slices.SortStableFunc(path.Steps, slowestFirst)
	}
	result.TraceID, result.Total = q.TraceID.stored(), len(path.Steps)
	result.DurationMS, result.UntracedMS = milliseconds(path.Duration), milliseconds(path.Untraced)
	result.Steps = page(&result.Meta, q.paging, fromOffset(path.Steps, q.paging), publish)
	return result, nil
}

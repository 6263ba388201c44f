package route

import (
	"context"
	"fmt"

	"github.com/danielgtaylor/huma/v2"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// MCP returns a server of the published tools and resources. A hidden tool is never added, so it is as unknown as
// any other name.
func (s *Surface) MCP(info Info) (*server.MCPServer, error) {
	// Nothing changes while the process runs, so there is nothing to subscribe to.
	options := []server.ServerOption{server.WithToolCapabilities(false)}
	if len(s.resources) > 0 {
		options = append(options, server.WithResourceCapabilities(false, false))
	}
	mcpServer := server.NewMCPServer(info.Name, info.Version, options...)
	for _, e := range s.endpoints {
		if e.RESTOnly {
			continue
		}
		tool, err := e.tool()
		if err != nil {
			return nil, err
		}
		mcpServer.AddTool(tool, s.registry.toolHandler(e))
	}
	for _, resource := range s.resources {
		listed := mcp.Resource{
			URI: resource.URI, Name: resource.Name, Description: resource.Description, MIMEType: resource.MIMEType,
		}
		mcpServer.AddResource(listed, s.registry.resourceHandler(resource))
	}
	return mcpServer, nil
}

func (e *endpoint) tool() (mcp.Tool, error) {
	tool := mcp.Tool{
		Name:        e.Name,
		Title:       e.Title,
		Description: e.Description,
		Annotations: mcp.ToolAnnotation{
			Title:           e.Title, // where revisions before 2025-06-18 look for it
			ReadOnlyHint:    new(e.readOnly()),
			DestructiveHint: new(e.Destructive),
			IdempotentHint:  new(e.Idempotent || e.readOnly()),
			OpenWorldHint:   new(e.OpenWorld),
		},
	}
	input, err := e.input()
	if err != nil {
		return tool, err
	}
	output := outputSchema(e.output)
	if output.Type != huma.TypeObject {
		return tool, fmt.Errorf("operation %s: the output must be a struct", e.Name)
	}
	if tool.RawInputSchema, err = input.MarshalJSON(); err != nil {
		return tool, err
	}
	tool.RawOutputSchema, err = output.MarshalJSON()
	return tool, err
}

func (r *Registry) toolHandler(e *endpoint) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		body, failure := r.guard(e.Name, func() ([]byte, error) { return r.call(ctx, e, request.Params.RawArguments) })
		if failure != nil {
			return mcp.NewToolResultError(failure.Message), nil
		}
		result := mcp.NewToolResultText(string(body))
		result.RawStructuredContent = body
		return result, nil
	}
}

func (r *Registry) resourceHandler(resource Resource) server.ResourceHandlerFunc {
	return func(ctx context.Context, _ mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		text, failure := r.guard(resource.URI, func() ([]byte, error) {
			text, err := resource.Read(ctx)
			return []byte(text), err
		})
		if failure != nil {
			return nil, failure
		}
		return []mcp.ResourceContents{
			mcp.TextResourceContents{URI: resource.URI, MIMEType: resource.MIMEType, Text: string(text)},
		}, nil
	}
}

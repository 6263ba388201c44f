package server

import (
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/mark3labs/mcp-go/mcp"
)

// toolResult holds the members of a tool's result that this server sets.
type toolResult struct {
	Meta       *mcp.Meta      `json:"_meta,omitempty"`
	ResultType mcp.ResultType `json:"resultType,omitempty"`
	Content    []mcp.Content  `json:"content"`
	Structured jsontext.Value `json:"structuredContent,omitzero"`
	IsError    bool           `json:"isError,omitempty"`
}

// encodeLine encodes a message and its line break. It goes round mcp-go's marshaller of tool results, which scans the
// body three times over and so took half the time of a lookup.
func encodeLine(message mcp.JSONRPCMessage) ([]byte, error) {
	if response, ok := message.(mcp.JSONRPCResponse); ok {
		if r, ok := response.Result.(*mcp.CallToolResult); ok {
			response.Result = toolResult{r.Meta, r.ResultType, r.Content, jsontext.Value(r.RawStructuredContent), r.IsError}
			message = response
		}
	}
	line, err := jsonv2.Marshal(message, jsonv1.DefaultOptionsV1())
	return append(line, '\n'), err
}

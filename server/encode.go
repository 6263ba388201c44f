package server

import (
	"bufio"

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

// writeLine writes a message and its line break. It goes round mcp-go's marshaller of tool results, which scans the
// body three times over and so took half the time of a lookup.
func writeLine(out *bufio.Writer, message mcp.JSONRPCMessage) error {
	if response, ok := message.(mcp.JSONRPCResponse); ok {
		if r, ok := response.Result.(*mcp.CallToolResult); ok {
			response.Result = toolResult{r.Meta, r.ResultType, r.Content, jsontext.Value(r.RawStructuredContent), r.IsError}
			message = response
		}
	}
	if err := jsonv2.MarshalWrite(out, message, jsonv1.DefaultOptionsV1()); err != nil {
		return err
	}
	_ = out.WriteByte('\n') // Flush reports a failure
	return out.Flush()
}

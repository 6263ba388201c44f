package server

import (
	"bufio"
	"io"
	"log/slog"
	"strings"
	"testing"
)

const callLookup = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"lookup_spell","arguments":{"name":"Fireball"}}}`

func benchmarkServer(b *testing.B, dataDir string, tools ...string) *Server {
	s, err := New(Config{DataDir: dataDir, Tools: tools, Log: slog.Default()})
	if err != nil {
		b.Fatal(err)
	}
	return s
}

// BenchmarkStart measures assembling every toolset and listing its tools.
func BenchmarkStart(b *testing.B) {
	dataDir := b.TempDir()
	for b.Loop() {
		s := benchmarkServer(b, dataDir, "lookup_", "studio_", "bbs_", "tw2002_")
		list := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
		if err := s.ServeStdio(b.Context(), list, io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkStdioCall measures one lookup in the starter compendium, from line to line.
func BenchmarkStdioCall(b *testing.B) {
	s := benchmarkServer(b, b.TempDir(), "lookup_")
	defer s.Close()
	serverIn, requests := io.Pipe()
	defer requests.Close()
	responses, serverOut := io.Pipe()
	go func() { serverOut.CloseWithError(s.ServeStdio(b.Context(), serverIn, serverOut)) }()
	lines := bufio.NewScanner(responses)
	for b.Loop() {
		_, err := io.WriteString(requests, callLookup+"\n")
		if err != nil || !lines.Scan() || !strings.Contains(lines.Text(), `"structuredContent"`) {
			b.Fatalf("no result: %s", lines.Text())
		}
	}
}

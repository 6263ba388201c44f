package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/lorekeeper/lorekeeper/server/route"
)

const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	idleTimeout   = 2 * time.Minute
	// shutdownGrace is how long requests under way may take to finish once the server is told to stop.
	shutdownGrace = 5 * time.Second
)

// Listen binds the HTTP address. Beyond loopback it refuses unless the server has a token.
func (s *Server) Listen(address string) (*net.TCPListener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: give HOST:PORT, such as 127.0.0.1:8080", err)
	}
	if !resolved.IP.IsLoopback() && s.config.Token == "" {
		return nil, fmt.Errorf("%s can be reached from other machines: set LOREKEEPER_TOKEN, or listen on 127.0.0.1:%d",
			address, resolved.Port)
	}
	return net.ListenTCP("tcp", resolved)
}

// Serve answers REST and MCP on the listener until the context ends, then lets requests under way finish.
func (s *Server) Serve(ctx context.Context, listener *net.TCPListener) error {
	mux := http.NewServeMux()
	mux.Handle("/", s.surface.REST(s.info()))
	mux.Handle("POST /mcp", s.mcpHandler())
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", http.MethodPost)
		route.WriteError(w, http.StatusMethodNotAllowed, "POST MCP messages here: there is no event stream and no session")
	})
	onLoopback := listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	unused := newUnusedConns()
	httpServer := &http.Server{
		Handler:           gate{token: s.config.Token, allowedHosts: s.config.AllowedHosts, anyHost: !onLoopback, next: mux},
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		WriteTimeout:      bodyTimeout + route.CallTimeout,
		IdleTimeout:       idleTimeout,
		ConnState:         unused.track,
		ErrorLog:          slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),
	}
	httpServer.RegisterOnShutdown(unused.close)

	failed := make(chan error, 1)
	go func() { failed <- httpServer.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, httpServer.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if httpServer.Shutdown(grace) != nil {
		s.config.Log.Warn("requests still under way were cut off")
		return httpServer.Close()
	}
	return nil
}

// mcpHandler keeps no sessions, so that clients which never say goodbye cost nothing.
func (s *Server) mcpHandler() http.Handler {
	return mcpserver.NewStreamableHTTPServer(s.mcp,
		mcpserver.WithStateLess(true),
		mcpserver.WithMaxRequestBodyBytes(maxMessageBytes),
		mcpserver.WithDisableLocalhostProtection(true), // the gate checks Host, for every route
		mcpserver.WithStreamableHTTPLogger(s.config.Log),
		mcpserver.WithHTTPContextFunc(func(ctx context.Context, _ *http.Request) context.Context {
			return s.mcp.WithContext(ctx, loneRequest{mcpserver.ClientSessionFromContext(ctx), rand.Text()})
		}),
	)
}

// loneRequest gives a request a session id of its own. Without one, mcp-go pools the request ids of all clients, and
// one client's cancellation stops another's call.
type loneRequest struct {
	mcpserver.ClientSession
	id string
}

func (r loneRequest) SessionID() string { return r.id }

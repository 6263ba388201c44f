package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lorekeeper/lorekeeper/server/route"
)

// gate stands before every HTTP route. It keeps out web pages, which a browser lets reach loopback, and anyone
// without the token.
type gate struct {
	token        string
	allowedHosts []string
	// anyHost is set beyond loopback. There the server has names that it cannot know, and it always has a token,
	// which a page that rebinds its own name to our address lacks.
	anyHost bool
	next    http.Handler
}

func (g gate) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch {
	case !g.anyHost && !g.trusts(&url.URL{Host: request.Host}):
		route.WriteError(w, http.StatusForbidden, "this Host is not allowed: use a loopback name, or add --allow-host")
	case slices.ContainsFunc(request.Header.Values("Origin"), g.isForeign):
		route.WriteError(w, http.StatusForbidden, "this Origin is not allowed: use a loopback name, or add --allow-host")
	case g.token != "" && !g.carriesToken(request):
		w.Header().Set("WWW-Authenticate", "Bearer")
		route.WriteError(w, http.StatusUnauthorized, "send the server's LOREKEEPER_TOKEN as a bearer token")
	default:
		g.next.ServeHTTP(w, request)
	}
}

func (g gate) isForeign(origin string) bool {
	parsed, err := url.Parse(origin)
	return err != nil || !g.trusts(parsed)
}

func (g gate) trusts(address *url.URL) bool {
	host := address.Hostname()
	is := func(name string) bool { return strings.EqualFold(name, host) }
	return is("localhost") || net.ParseIP(host).IsLoopback() || slices.ContainsFunc(g.allowedHosts, is)
}

func (g gate) carriesToken(request *http.Request) bool {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	// Hashing first hides the token's length as well as its bytes.
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(g.token))
	return subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

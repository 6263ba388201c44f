package contract

import (
	"errors"
	"slices"
	"strings"
)

// Route is a REST method and path, written "GET /things/{id}". The path may have a query.
type Route struct {
	Method, Path string
}

// IsZero reports whether the route is absent.
func (r Route) IsZero() bool { return r == Route{} }

// String returns the route as it is written; "" if absent.
func (r Route) String() string { return strings.TrimSpace(r.Method + " " + r.Path) }

func methods() []string { return []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"} }

func parseRoute(text string) (Route, error) {
	words := strings.Fields(text)
	switch {
	case len(words) != 2 || !slices.Contains(methods(), strings.ToUpper(words[0])):
		return Route{}, errors.New("takes a method and a path with no spaces, such as GET /things/{id}")
	case !strings.HasPrefix(words[1], "/"):
		return Route{}, errors.New("takes a path that starts with /; the host comes from rest.url")
	case strings.Count(text, "{") != strings.Count(text, "}") || strings.Contains(text, "{}"):
		return Route{}, errors.New("has a { } that is empty or not closed")
	case strings.Contains(text, "#"):
		return Route{}, errors.New("has a #, after which nothing is sent; write it as %23")
	}
	return Route{strings.ToUpper(words[0]), words[1]}, nil
}

// hasPlaceholder reports whether the path, less its query, has a {name} that is not a ${variable}.
func (r Route) hasPlaceholder() bool {
	path, _, _ := strings.Cut(r.Path, "?")
	return strings.Count(path, "{") > strings.Count(path, "${")
}

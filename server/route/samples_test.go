package route_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"github.com/lorekeeper/lorekeeper/server/route"
)

type colour string

func (colour) Values() []string { return []string{"red", "Navy Blue"} }

type paging struct {
	Limit int `json:"limit,omitempty" default:"20" minimum:"0" maximum:"100" doc:"Most rows."`
}

type itemQuery struct {
	paging
	Name    *string         `json:"name,omitempty"`
	Size    string          `json:"size,omitempty" enum:"small,large"`
	Colours []colour        `json:"colours,omitempty"`
	Tags    []string        `json:"tags,omitempty"`
	OnSale  *bool           `json:"on_sale,omitzero"`
	Serial  *int64          `json:"serial,omitempty"`
	Shelf   int32           `json:"shelf,omitempty"`
	Weight  *float64        `json:"weight,omitempty"`
	Share   *route.Fraction `json:"share,omitempty"`
	Since   time.Time       `json:"since,omitzero"`
}

type itemKey struct {
	ID string `json:"id"`
}

type order struct {
	ID       string `json:"id"`
	Quantity int64  `json:"quantity" default:"1"`
	Address  struct {
		Town string `json:"town" maxLength:"8"`
	} `json:"address"`
}

type shelf struct {
	paging
	Label    *string        `json:"label"`
	Counts   map[string]int `json:"counts"`
	Next     *shelf         `json:"next"`
	Children []shelf        `json:"children"`
}

type failure struct {
	How string `json:"how"`
}

type measure struct {
	Value float64 `json:"value"`
}

func echo[T any](_ context.Context, input T) (T, error) { return input, nil }

func operation(name, method, path string) route.Operation {
	return route.Operation{Name: name, Title: "Title of " + name, Description: "About " + name, Method: method, Path: path}
}

func fail(_ context.Context, input failure) (measure, error) {
	switch input.How {
	case "missing":
		return measure{}, fmt.Errorf("in the back room: %w", route.NotFound("no such item"))
	case "conflict":
		return measure{}, route.Conflict("sold already")
	case "slow":
		return measure{}, fmt.Errorf("in the back room: %w", context.DeadlineExceeded)
	case "nan":
		return measure{math.NaN()}, nil
	case "panic":
		panic("fire in the back room")
	}
	return measure{}, errors.New("fire in the back room")
}

// samples is a shop, its back office, and a kiosk that uses both.
func samples() []route.Toolset {
	return []route.Toolset{
		{Prefix: "shop_", Register: registerShop},
		{Prefix: "admin_", Register: registerAdmin},
		{Prefix: "kiosk_", Register: registerKiosk},
	}
}

func registerShop(r *route.Registry) {
	route.Add(r, operation("shop_find", http.MethodGet, "/items"), echo[itemQuery])
	route.Add(r, operation("shop_get", http.MethodGet, "/items/{id}"), echo[itemKey])
	route.Add(r, operation("shop_fail", http.MethodGet, "/failure"), fail)
	route.Add(r, operation("shop_shelves", http.MethodGet, "/shelves"), func(context.Context, struct{}) (shelf, error) {
		return shelf{Children: []shelf{{}}}, nil
	})
	place := operation("shop_order", http.MethodPost, "/items/{id}/orders")
	place.Status, place.OpenWorld = http.StatusCreated, true
	route.Add(r, place, echo[order])
	cancel := operation("shop_cancel", http.MethodDelete, "/orders")
	cancel.Destructive, cancel.Idempotent = true, true
	route.Add(r, cancel, echo[itemKey])
	r.AddResource(route.Resource{URI: "shop://terms", Name: "terms", MIMEType: "text/plain",
		Read: func(context.Context) (string, error) { return "No refunds.", nil }})
	r.AddResource(route.Resource{URI: "shop://broken", Name: "broken",
		Read: func(context.Context) (string, error) { return "", errors.New("fire in the back room") }})
}

func registerAdmin(r *route.Registry) {
	route.Add(r, operation("admin_stock", http.MethodGet, "/admin/stock"), echo[paging])
	drop := operation("admin_drop", http.MethodDelete, "/admin/items/{id}")
	drop.RESTOnly, drop.Status = true, http.StatusNoContent
	route.Add(r, drop, echo[itemKey])
	r.AddRaw(route.Raw{
		Name: "admin_upload", Title: "Upload", Description: "Takes bytes.", Method: http.MethodPost, Path: "/upload",
		MediaTypes: []string{"application/octet-stream"}, MaxBodyBytes: 4,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			body, err := io.ReadAll(request.Body)
			if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
				w.WriteHeader(http.StatusRequestEntityTooLarge)
			} else if len(body) == 0 {
				panic("fire in the back room")
			}
		}),
	})
}

func registerKiosk(r *route.Registry) {
	route.Add(r, operation("kiosk_stock", http.MethodGet, "/kiosk/stock"), func(ctx context.Context, _ struct{}) (paging, error) {
		return route.Call[paging](ctx, r, "admin_stock", paging{Limit: 7})
	})
	r.AddProxy(route.Proxy{
		Operation: operation("kiosk_ask", http.MethodGet, "/kiosk/ask"),
		Selector:  "command",
		Targets:   []route.Target{{Value: "stock", Operation: "admin_stock"}, {Value: "item", Operation: "shop_get"}},
	})
}

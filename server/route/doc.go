// Package route turns an operation, defined once as a typed Go function, into a REST route and an MCP tool.
//
// The tool is its route: it maps its arguments to a request, calls the route's handler in-process and passes the
// body through untouched. A toolset therefore holds no MCP code and no HTTP code:
//
//	type SpellQuery struct {
//		Book    string          `json:"book" doc:"The book to search."`
//		School  string          `json:"school,omitempty" enum:"evocation,illusion" doc:"The school of magic."`
//		Ritual  *bool           `json:"ritual,omitempty" doc:"Only rituals, or none."`
//		Rating  *route.Fraction `json:"rating,omitempty" doc:"Such as 0.25 or \"1/4\"."`
//		Classes []string        `json:"classes,omitempty" doc:"Any of these classes."`
//		Limit   int             `json:"limit,omitempty" default:"20" minimum:"1" maximum:"100" doc:"Most rows."`
//	}
//
//	func Toolset(shelf Shelf) route.Toolset {
//		return route.Toolset{Prefix: "lookup_", Register: func(r *route.Registry) {
//			route.Add(r, route.Operation{
//				Name:        "lookup_spell",
//				Title:       "Look up spells",
//				Description: "Finds spells in a book.",
//				Method:      http.MethodGet,
//				Path:        "/api/v1/books/{book}/spells",
//			}, func(ctx context.Context, q SpellQuery) (SpellPage, error) {
//				if !shelf.Has(q.Book) {
//					return SpellPage{}, route.NotFound("there is no book %q", q.Book)
//				}
//				return shelf.Spells(ctx, q)
//			})
//		}}
//	}
//
// # Input
//
// The input is one flat struct, whose JSON members are the tool's arguments; embedded structs are flattened. A member
// named in Path fills that segment. The others are query parameters of a GET (scalars, or lists given as
// name=a&name=b), and the members of the JSON body of any other method.
//
//   - A member is required unless it is omitempty or omitzero, or has a default.
//   - A pointer is nil when its argument is absent, which tells absent from false and 0.
//   - Schemas come from huma's tags: doc, default, example, enum, minimum, maximum, minLength, maxLength, pattern,
//     format, maxItems, writeOnly. A time.Time is RFC 3339 text. A string type that is an [Enum] needs no enum tag.
//   - Letter case never matters in an enum; the handler gets the declared spelling. [OneOf] does the same for values
//     that are known only at run time.
//   - The handler runs only on input that fits the schema. Unknown arguments and wrong types are refused.
//
// # Output
//
// The output is a struct, encoded as encoding/json does except that a nil slice is [] and a nil map is {}. It may be
// recursive. An error made by [NotFound], [Invalid], [Conflict], [Unavailable] or [Errorf] is shown to the caller, even
// when wrapped. Any other error, and any panic, is logged and shown as "internal error".
package route

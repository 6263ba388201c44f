package lore

import (
	"context"
	"fmt"
	"strings"

	"github.com/lorekeeper/lorekeeper/server/route"
)

func documentsResource(catalog Catalog) route.Resource {
	return route.Resource{
		URI:         "lorekeeper://documents",
		Name:        "documents",
		Description: "The loaded books: their keys, licences and attribution, and how their text was changed.",
		MIMEType:    "text/plain",
		Read: func(context.Context) (string, error) {
			documents, starter, err := catalog.Documents()
			if err != nil {
				return "", unreadable(err)
			}
			var text strings.Builder
			if starter {
				text.WriteString(starterNote + "\n\n")
			}
			for _, d := range documents {
				fmt.Fprintf(&text, "%s: %s\nLicence: %s\nAttribution: %s\n", d.Key, d.Name, strings.Join(d.Licenses, " or "), d.Attribution())
				if d.Notice != "" {
					fmt.Fprintf(&text, "Publisher's notice: %s\n", d.Notice)
				}
				fmt.Fprintf(&text, "Changes: %s\n\n", d.Changes)
			}
			return text.String(), nil
		},
	}
}

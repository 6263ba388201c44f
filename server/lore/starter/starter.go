// Package starter is the small compendium that answers until the full books are imported.
// Its statistics are the SRDs'; its words are this project's.
package starter

import (
	"bytes"
	_ "embed"
	"encoding/json"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

//go:embed books.json
var booksJSON []byte

// Books returns the starter compendium.
func Books() (compendium.Books, error) {
	var books compendium.Books
	decoder := json.NewDecoder(bytes.NewReader(booksJSON))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&books)
	return books, err
}

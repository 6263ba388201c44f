// Package open5e turns the v2 data files of the Open5e project into books.
package open5e

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

// Import is what was read.
type Import struct {
	Books compendium.Books
	// Warnings say what the source lacks.
	Warnings []string
}

// ReadPath reads a folder or a ZIP file.
func ReadPath(ctx context.Context, path string) (Import, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Import{}, err
	}
	if info.IsDir() {
		return Read(ctx, os.DirFS(path))
	}
	archive, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return Import{}, fmt.Errorf("%s is neither a folder nor a whole ZIP file", path)
	}
	if err != nil {
		return Import{}, err
	}
	defer archive.Close()
	return Read(ctx, archive)
}

// Read reads every book in the tree, at any depth: a book is a folder with a Document.json.
// An error names the file, and the record if it can.
func Read(ctx context.Context, tree fs.FS) (Import, error) {
	s, err := openSource(ctx, tree)
	if err != nil {
		return Import{}, err
	}
	books := compendium.Books{
		Spells:    readSpells(s),
		Creatures: readCreatures(s),
		Equipment: readEquipment(s),
		Options:   readOptions(s),
		Rules:     readRules(s),
	}
	books.Documents = describeDocuments(s, books)
	if s.err != nil {
		return Import{}, s.err
	}
	if len(books.Documents) == 0 {
		return Import{}, errors.New("no Open5e v2 books found: a book is a folder with Document.json and files such as Spell.json")
	}
	return Import{Books: books, Warnings: s.warnings}, nil
}

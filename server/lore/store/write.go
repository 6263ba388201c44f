package store

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

// FileName is the name of the imported books in the data folder.
const FileName = "books.lore"

// Save replaces the books in the data folder in one step: after a failure or a crash, the old ones are still there.
func Save(dataDir string, books compendium.Books) error {
	data, err := encode(books)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return err
	}
	// Through a Root, Windows too renames over a file that a running server has open.
	folder, err := os.OpenRoot(dataDir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := refuseNewer(folder); err != nil {
		return fmt.Errorf("%s stays as it is: %w", filepath.Join(dataDir, FileName), err)
	}
	draft := FileName + "." + rand.Text() + ".tmp"
	file, err := folder.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dataDir, err)
	}
	defer func() { _ = folder.Remove(draft) }() // gone already, unless something failed
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return folder.Rename(draft, FileName)
}

// refuseNewer protects books that this version could not write again. Anything else may be replaced.
func refuseNewer(folder *os.Root) error {
	file, err := folder.Open(FileName)
	if err == nil {
		defer file.Close()
		_, err = readHeader(file)
	}
	if newer, ok := errors.AsType[*newerError](err); ok {
		return newer
	}
	return nil
}

// writer builds a file in memory, and remembers its failures.
type writer struct {
	data []byte
	err  error
}

func encode(books compendium.Books) ([]byte, error) {
	w := &writer{data: make([]byte, binary.Size(header{}))}
	head := header{Magic: [len(magic)]byte([]byte(magic)), Version: formatVersion}
	head.Contents = addGob(w, contents{
		Documents: books.Documents,
		Spells:    addShelf(w, books.Documents, books.Spells),
		Creatures: addShelf(w, books.Documents, books.Creatures),
		Equipment: addShelf(w, books.Documents, books.Equipment),
		Options:   addShelf(w, books.Documents, books.Options),
		Rules:     addShelf(w, books.Documents, books.Rules),
	})
	_, err := binary.Encode(w.data, binary.LittleEndian, head)
	return w.data, errors.Join(w.err, err)
}

func (w *writer) add(block []byte, err error) extent {
	w.err = errors.Join(w.err, err)
	at := extent{Offset: uint64(len(w.data)), Size: uint64(len(block)), Checksum: crc32.ChecksumIEEE(block)}
	w.data = append(w.data, block...)
	return at
}

func addGob[T any](w *writer, value T) extent {
	var block bytes.Buffer
	err := gob.NewEncoder(&block).Encode(value)
	return w.add(block.Bytes(), err)
}

// addShelf stores cards in the order of a listing, so that no question has to sort by document or name.
func addShelf[T compendium.Entry[T]](w *writer, documents []compendium.Document, entries []T) indexes {
	place := make(map[string]int, len(documents))
	for i, document := range documents {
		place[document.Key] = i
	}
	cards := make([]card, len(entries))
	texts := make(map[extent]string, len(entries))
	for i, entry := range entries {
		cards[i] = newCard(entry.Card(), w.add(json.Marshal(entry)))
		texts[cards[i].Record] = entry.Text()
	}
	slices.SortStableFunc(cards, func(a, b card) int {
		return cmp.Or(place[a.Document]-place[b.Document], a.Group-b.Group, strings.Compare(a.Spaced, b.Spaced))
	})
	return indexes{Cards: addGob(w, cards), Words: addGob(w, indexWords(cards, texts))}
}

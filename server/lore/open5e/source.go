package open5e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lorekeeper/lorekeeper/internal/textfile"
	"github.com/lorekeeper/lorekeeper/server/lore/open5e/errata"
)

// Open5e's largest file has about 3 MB, and all of its books together 35 MB.
const (
	maxFileBytes  = 32 << 20
	maxTotalBytes = 256 << 20
)

// source is a tree of Open5e files. It keeps the first failure and reads nothing after it,
// so that the code which converts records need not check each step.
type source struct {
	tree        fs.FS
	interrupted func() error
	books       []book
	// chapters is the folder of SRD 5.2's Markdown, if there is one.
	chapters  string
	bytesRead int
	warnings  []string
	err       error
}

type book struct {
	folder string
	errata errata.Table
	documentRecord
}

func openSource(ctx context.Context, tree fs.FS) (*source, error) {
	s := &source{tree: tree, interrupted: ctx.Err}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX"):
			return fs.SkipDir
		case entry.IsDir() && strings.HasSuffix(name, path.Join("srd_5_2", "sections")):
			s.chapters = name
		case entry.IsDir() && entry.Name() == "v1" && name != ".": // the older format, in the same repository
			return fs.SkipDir
		case entry.Name() == "Document.json":
			s.addBooks(name)
		}
		if s.err != nil {
			return s.err
		}
		return ctx.Err()
	})
	slices.SortFunc(s.books, newestFirst)
	return s, err
}

func (s *source) addBooks(file string) {
	for _, document := range decodeFile[documentRecord](s, file, "Document", errata.Table{}) {
		if twin := slices.IndexFunc(s.books, func(b book) bool { return b.Key == document.Key }); twin >= 0 {
			s.fail(file, fmt.Errorf("the book %q is also in %q", document.Key, s.books[twin].folder))
		}
		s.books = append(s.books, book{path.Dir(file), errata.For(document.Key), document})
	}
}

func (s *source) has(document string) bool {
	return slices.ContainsFunc(s.books, func(b book) bool { return b.Key == document })
}

func (s *source) fail(file string, cause error) {
	if s.err == nil {
		s.err = fmt.Errorf("%q: %w", file, cause)
	}
}

// text returns a file as UTF-8, or false if it does not exist or reading has failed.
func (s *source) text(name string) ([]byte, bool) {
	if s.err == nil {
		s.err = s.interrupted()
	}
	if s.err != nil {
		return nil, false
	}
	data, err := readLimited(s.tree, name)
	s.bytesRead += len(data)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, false
	case err != nil:
		s.fail(name, err)
	case s.bytesRead > maxTotalBytes:
		s.fail(name, fmt.Errorf("the books are larger than %d MB in all", maxTotalBytes>>20))
	case !utf8.Valid(data):
		s.fail(name, errors.New("it is not UTF-8; save it as UTF-8"))
	}
	return data, s.err == nil
}

func readLimited(tree fs.FS, name string) ([]byte, error) {
	file, err := tree.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file)
}

func readAtMost(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("it is larger than %d MB", maxFileBytes>>20)
	}
	return data, err
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/alecthomas/kong"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
	"github.com/lorekeeper/lorekeeper/server/lore/open5e"
	"github.com/lorekeeper/lorekeeper/server/lore/store"
)

// importCommand is `lorekeeper import [FOLDER|ZIP]`.
type importCommand struct {
	Source string `arg:"" optional:"" name:"folder|zip" help:"Open5e v2 data. Without it, the two SRDs are downloaded."`
	Mirror string `placeholder:"URL" help:"Download from this copy of the Open5e repository instead."`
}

// Run imports the books into the data folder. The context ends on an interrupt.
func (c *importCommand) Run(ctx context.Context, command *kong.Context, data dataDir) error {
	earlier := importedBefore(data)
	read, err := c.read(ctx, command.Stderr)
	if err == nil {
		err = store.Save(string(data), read.Books)
	}
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	for _, warning := range read.Warnings {
		fmt.Fprintln(command.Stderr, "warning:", warning)
	}
	for _, document := range earlier {
		if read.Books.Count(document.Key) == (compendium.Counts{}) {
			fmt.Fprintf(command.Stderr, "warning: %q is no longer loaded; to keep several books, import a folder that has them all\n", document.Key)
		}
	}
	printCounts(command.Stdout, read.Books)
	_, err = fmt.Fprintln(command.Stdout, "Imported into", filepath.Join(string(data), store.FileName))
	return err
}

func (c *importCommand) read(ctx context.Context, progress io.Writer) (open5e.Import, error) {
	if c.Source != "" && c.Mirror != "" {
		return open5e.Import{}, errors.New("give a folder, a ZIP file or --mirror, not two of them")
	}
	if c.Source != "" {
		fmt.Fprintln(progress, "Reading", c.Source)
		return open5e.ReadPath(ctx, c.Source)
	}
	fmt.Fprintln(progress, "Downloading the 2014 and 2024 SRDs")
	return open5e.Download(ctx, cmp.Or(c.Mirror, open5e.Upstream), func(done, total int) {
		if done%10 == 0 || done == total {
			fmt.Fprintf(progress, "  %d of %d files\n", done, total)
		}
	})
}

// importedBefore lists the books that an import will replace. A file that cannot be read has none.
func importedBefore(data dataDir) []compendium.Document {
	library := store.NewLibrary(string(data), func() (compendium.Books, error) { return compendium.Books{}, nil })
	defer library.Close()
	documents, _, _ := library.Documents()
	return documents
}

func printCounts(out io.Writer, books compendium.Books) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "document\tspells\tcreatures\tequipment\toptions\trules")
	for _, document := range books.Documents {
		n := books.Count(document.Key)
		key := strings.Trim(strconv.Quote(document.Key), `"`) // it comes from the files, and must not drive the terminal
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", key, n.Spells, n.Creatures, n.Equipment, n.Options, n.Rules)
	}
	table.Flush()
}

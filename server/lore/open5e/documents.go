package open5e

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

// core is the document that names what all editions share, such as conditions and languages.
const core = "core"

type documentRecord struct {
	record
	Author     prose    `json:"author"`
	Permalink  string   `json:"permalink"`
	GameSystem string   `json:"gamesystem"`
	Licenses   []string `json:"licenses"`
}

func isSRD(document string) bool {
	return document == compendium.SRD2014 || document == compendium.SRD2024
}

// newestFirst orders books by edition, and an edition's SRD before the books that build on it.
func newestFirst(a, b book) int {
	rank := func(b book) int {
		rank := 2 * (slices.Index([]string{"5e-2014", "5e-2024"}, b.GameSystem) + 1)
		if isSRD(b.Key) {
			rank++
		}
		return rank
	}
	return cmp.Or(rank(b)-rank(a), strings.Compare(a.Key, b.Key))
}

// describeDocuments lists the books that gave any entry.
func describeDocuments(s *source, books compendium.Books) []compendium.Document {
	var documents []compendium.Document
	for _, b := range s.books {
		if books.Count(b.Key) == (compendium.Counts{}) {
			continue
		}
		document := compendium.Document{
			Key: b.Key, Name: string(b.Name), Author: string(b.Author), Link: b.Permalink,
			Changes: "Converted from the data of the Open5e project, and reformatted.",
		}
		if !b.errata.Empty() {
			document.Changes += " Corrections were applied where that data differs from the book."
		}
		if isSRD(b.Key) {
			document.Includes = []string{core}
		} else {
			document.Notice = strings.Join(strings.Fields(string(b.Desc)), " ")
		}
		for _, license := range b.Licenses {
			document.Licenses = append(document.Licenses, licenseName(license))
		}
		documents = append(documents, document)
	}
	return documents
}

func licenseName(key string) string {
	switch key {
	case "cc-by-40":
		return "Creative Commons Attribution 4.0 (https://creativecommons.org/licenses/by/4.0/legalcode)"
	case "cc0":
		return "Creative Commons Zero"
	case "ogl-10a":
		return "Open Game License 1.0a"
	}
	return key
}

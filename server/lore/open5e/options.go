package open5e

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

// draft is a character option that is not yet linked to its parent, nor summarized.
type draft struct {
	source    record
	parentKey string
	*compendium.OptionDetails
}

func newDraft(r record, optionType, parentKey string) draft {
	return draft{r, parentKey, &compendium.OptionDetails{Type: optionType, Description: string(r.Desc)}}
}

// originRecord is a species, a background or a feat.
type originRecord struct {
	record
	SubspeciesOf string `json:"subspecies_of"`
	Category     string `json:"type"`
	Prerequisite prose  `json:"prerequisite"`
}

type benefitRecord struct {
	record
	Order number `json:"order"`
}

func readOptions(s *source) []compendium.Option {
	var options []compendium.Option
	for _, drafts := range [][]draft{
		readClasses(s),
		readOrigins(s, compendium.TypeRace, "Species", "SpeciesTrait"),
		readOrigins(s, compendium.TypeBackground, "Background", "BackgroundBenefit"),
		readOrigins(s, compendium.TypeFeat, "Feat", "FeatBenefit"),
	} {
		link(drafts)
		for _, d := range drafts {
			options = append(options, compendium.Option{Heading: d.source.heading(d.summary()), OptionDetails: d.OptionDetails})
			options = append(options, d.excerpts()...)
		}
	}
	return options
}

func readOrigins(s *source, optionType, model, benefitModel string) []draft {
	benefits := loadChildren[benefitRecord](s, benefitModel)
	var drafts []draft
	for _, r := range loadEntries[originRecord](s, model) {
		d := newDraft(r.record, optionType, r.SubspeciesOf)
		d.Category, d.Prerequisite = strings.ToLower(r.Category), string(r.Prerequisite)
		slices.SortStableFunc(benefits[r.Key], func(a, b benefitRecord) int { return cmp.Compare(a.Order, b.Order) })
		for _, benefit := range benefits[r.Key] {
			d.Features = append(d.Features, compendium.Feature{Name: string(benefit.Name), Description: string(benefit.Desc)})
			for _, name := range lineages(benefit.record) {
				d.Subspecies = append(d.Subspecies, compendium.Branch{Name: name, Document: r.Document})
			}
		}
		drafts = append(drafts, d)
	}
	return drafts
}

// lineagePattern finds the first cell of a table's row, or the bold start of a paragraph.
var lineagePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(?:\||\*\*)([A-Z][A-Za-z ]+)(?:\||\.\*\*)`) })

// lineages lists the subspecies that the 2024 rules offer as choices within one trait.
func lineages(trait record) []string {
	kind := string(trait.Name[strings.LastIndex(string(trait.Name), " ")+1:])
	if kind != "Lineage" && kind != "Legacy" {
		return nil
	}
	var names []string
	for _, match := range lineagePattern().FindAllStringSubmatch(string(trait.Desc), -1) {
		if match[1] != kind { // the table's head
			names = append(names, match[1])
		}
	}
	return names
}

// link tells subclasses and subraces their parents, and the parents them.
func link(drafts []draft) {
	parents := groupBy(drafts, func(d draft) string { return d.source.Key })
	for _, child := range drafts {
		if child.parentKey == "" {
			continue
		}
		child.Parent = capitalize(label(child.parentKey)) // if the parent's book is not among those imported
		branch := compendium.Branch{Name: string(child.source.Name), Document: child.source.Document, Features: child.featureNames()}
		for _, parent := range parents[child.parentKey] {
			child.Parent = string(parent.source.Name)
			if child.Type == compendium.TypeClass {
				parent.Subclasses = append(parent.Subclasses, branch)
			} else {
				parent.Subspecies = append(parent.Subspecies, branch)
			}
		}
	}
}

func (d draft) featureNames() []string {
	var names []string
	for _, feature := range d.Features {
		if feature.Name != "" {
			names = append(names, feature.Name)
		}
	}
	return names
}

func (d draft) summary() string {
	branches := func(title string, branches []compendium.Branch) string {
		names := make([]string, len(branches))
		for i, branch := range branches {
			names[i] = branch.Name
		}
		return when(len(names) > 0, title+": "+strings.Join(names, ", "))
	}
	switch {
	case d.Parent != "":
		return fmt.Sprintf("Sub%s of %s", d.Type, d.Parent)
	case d.Type == compendium.TypeClass:
		return join("; ", "Class", when(d.HitDie != "", d.HitDie+" hit die"),
			when(len(d.SavingThrows) > 0, strings.Join(d.SavingThrows, " and ")+" saves"), branches("subclasses", d.Subclasses))
	case d.Type == compendium.TypeRace:
		traits := slices.DeleteFunc(d.featureNames(), isCommonplace)
		return join("; ", "Race", strings.Join(traits, ", "), branches("subspecies", d.Subspecies))
	case d.Type == compendium.TypeFeat:
		return join("; ", capitalize(join(" ", d.Category, "feat")), when(d.Prerequisite != "", "needs "+d.Prerequisite))
	}
	skills := slices.IndexFunc(d.Features, func(f compendium.Feature) bool { return f.Name == "Skill Proficiencies" })
	if skills < 0 {
		return "Background"
	}
	return "Background; " + opening(d.Features[skills].Description)
}

// isCommonplace reports whether nearly every option of a type has a feature of this name.
func isCommonplace(feature string) bool {
	return slices.Contains([]string{
		"Ability Score Improvement", "Ability Score Increase", "Age", "Alignment", "Equipment", "Languages", "Proficiencies", "Size", "Speed",
	}, feature)
}

// excerpts makes the features of a class or race, and the options within them, findable by their own names.
func (d draft) excerpts() []compendium.Option {
	if d.Type != compendium.TypeClass && d.Type != compendium.TypeRace {
		return nil
	}
	var options []compendium.Option
	add := func(name, description string, levels []int) {
		details := &compendium.OptionDetails{
			Type: d.Type, Parent: string(d.source.Name), IsFeature: true,
			Features: []compendium.Feature{{Name: name, Levels: levels, Description: description}},
		}
		summary := details.Parent + " feature" + when(len(levels) > 0, fmt.Sprintf(", level %d", firstLevel(details.Features[0])))
		heading := compendium.Heading{Name: name, Document: d.source.Document, Summary: summary}
		options = append(options, compendium.Option{Heading: heading, OptionDetails: details})
	}
	for _, feature := range d.Features {
		if compendium.Key(feature.Name) == "" || isCommonplace(feature.Name) {
			continue
		}
		add(feature.Name, feature.Description, feature.Levels)
		if feature.Name != "Spellcasting" && feature.Name != "Pact Magic" { // their headings are steps, not choices
			for _, choice := range splitSections(feature.Description) {
				add(choice.title, choice.whole, nil)
			}
		}
	}
	return options
}

package open5e

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

// chapterFiles are the chapters of SRD 5.2 that Open5e has only as Markdown.
func chapterFiles() []string {
	return []string{"08_spells.md", "09_rules_glossary.md", "10_gameplay_toolbox.md", "12_monsters_rules.md"}
}

type ruleRecord struct {
	record
	RuleSet string `json:"ruleset"`
	Index   number `json:"index"`
}

// termRecord is a term of the game, or an edition's description of one.
type termRecord struct {
	record
	Describes string `json:"describes"`
	Ability   string `json:"ability"`
	IsExotic  bool   `json:"is_exotic"`
	Script    string `json:"script_language"`
}

func newRule(r record, details compendium.RuleDetails) compendium.Rule {
	details.Description = string(r.Desc)
	kind := cmp.Or(details.Section, capitalize(label(details.Type)))
	gist := cmp.Or(opening(details.Description), opening(strings.Join(details.Topics, ", ")))
	return compendium.Rule{Heading: r.heading(join(": ", kind, gist)), RuleDetails: &details}
}

func readRules(s *source) []compendium.Rule {
	terms := readTerms(s)
	intros, texts, excerpts := readRuleSets(s)
	texts = append(texts, readChapters(s, terms)...)
	excerpts = slices.DeleteFunc(excerpts, func(r compendium.Rule) bool { return defines(terms, "skill", r.Document, r.Name) })
	// Of the texts that share a name, the fullest is the best answer. The store keeps this order among them.
	slices.SortStableFunc(texts, func(a, b compendium.Rule) int { return len(b.Description) - len(a.Description) })
	return slices.Concat(terms, intros, texts, excerpts)
}

func defines(terms []compendium.Rule, ruleType, document, name string) bool {
	return slices.ContainsFunc(terms, func(t compendium.Rule) bool { return t.Type == ruleType && t.Document == document && t.Name == name })
}

func readTerms(s *source) []compendium.Rule {
	var rules []compendium.Rule
	for _, kind := range []struct{ model, ruleType, section string }{
		{"Condition", "condition", ""}, {"DamageType", "damage-type", ""}, {"Skill", "skill", ""},
		{"Ability", "ability-score", ""}, {"Alignment", "alignment", ""}, {"CreatureType", compendium.TypeRule, "Creature Types"},
	} {
		named := byKey(load[termRecord](s, kind.model))
		for _, r := range loadEntries[termRecord](s, kind.model+"Description") {
			term := named[r.Describes]
			// Without Open5e's core book a term has only its key, and an ability's is three letters.
			spelledOut := cmp.Or(strings.Join(abilityNames([]string{r.Describes}), ""), label(r.Describes))
			r.Name = cmp.Or(term.Name, prose(capitalize(spelledOut)))
			rules = append(rules, newRule(r.record, compendium.RuleDetails{
				Type: kind.ruleType, Section: kind.section, Ability: strings.Join(abilityNames([]string{term.Ability}), ""),
			}))
		}
	}
	for _, r := range loadEntries[termRecord](s, "SpellSchool") {
		rules = append(rules, newRule(r.record, compendium.RuleDetails{Type: "magic-school"}))
	}
	for _, r := range loadEntries[termRecord](s, "Language") {
		script := when(r.Script != "", "Script: "+capitalize(label(r.Script))+".")
		r.Desc = prose(join(" ", when(r.IsExotic, "An exotic language."), script, string(r.Desc)))
		rules = append(rules, newRule(r.record, compendium.RuleDetails{Type: "language"}))
	}
	for _, r := range loadEntries[propertyRecord](s, "WeaponProperty") {
		rules = append(rules, newRule(r.record, compendium.RuleDetails{Type: "weapon-property", Section: when(r.isMastery(), "Weapon Mastery")}))
	}
	return rules
}

// readRuleSets returns the introductions of the chapters, their rules, and the headed parts of those rules.
func readRuleSets(s *source) (intros, texts, excerpts []compendium.Rule) {
	records := loadEntries[ruleRecord](s, "Rule")
	slices.SortStableFunc(records, func(a, b ruleRecord) int { return cmp.Compare(a.Index, b.Index) })
	sets := loadEntries[record](s, "RuleSet")
	setOf, topics := byKey(sets), map[string][]string{}
	for _, r := range records {
		details := compendium.RuleDetails{Type: compendium.TypeRule, Section: string(setOf[r.RuleSet].Name)}
		texts = append(texts, newRule(r.record, details))
		topics[r.RuleSet] = append(topics[r.RuleSet], string(r.Name))
		details.PartOf = string(r.Name)
		for _, part := range splitSections(string(r.Desc)) {
			excerpts = append(excerpts, newRule(record{Document: r.Document, Name: prose(part.title), Desc: prose(part.whole)}, details))
		}
	}
	for _, set := range sets {
		intros = append(intros, newRule(set, compendium.RuleDetails{Type: compendium.TypeRule, Section: string(set.Name), Topics: topics[set.Key]}))
	}
	return intros, texts, excerpts
}

// readChapters makes a rule of each heading, but not of the glossary's conditions, which the terms have already.
func readChapters(s *source, terms []compendium.Rule) []compendium.Rule {
	if !s.has(compendium.SRD2024) {
		return nil
	}
	var rules []compendium.Rule
	for _, file := range chapterFiles() {
		markdown, found := s.text(path.Join(s.chapters, file))
		if !found {
			s.warnings = append(s.warnings, "the 2024 rules lack a chapter, since "+path.Join(chaptersFolder, file)+" is missing")
			continue
		}
		sections := splitSections(clean(string(markdown)))
		for _, part := range sections {
			name, family, _ := strings.Cut(part.title, " [")
			if family == "Condition]" && defines(terms, "condition", compendium.SRD2024, name) {
				continue
			}
			rules = append(rules, newRule(
				record{Document: compendium.SRD2024, Name: prose(name), Desc: prose(part.own)},
				compendium.RuleDetails{Type: compendium.TypeRule, Section: sections[0].title, Topics: part.topics},
			))
		}
	}
	return rules
}

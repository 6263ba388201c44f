package open5e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

type spellRecord struct {
	record
	Level         *number  `json:"level"`
	School        string   `json:"school"`
	Classes       []string `json:"classes"`
	CastingTime   string   `json:"casting_time"`
	Trigger       prose    `json:"reaction_condition"`
	Range         prose    `json:"range_text"`
	Verbal        bool     `json:"verbal"`
	Somatic       bool     `json:"somatic"`
	Material      bool     `json:"material"`
	Materials     prose    `json:"material_specified"`
	Duration      prose    `json:"duration"`
	Concentration bool     `json:"concentration"`
	Ritual        bool     `json:"ritual"`
	SavingThrow   string   `json:"saving_throw_ability"`
	DamageTypes   []string `json:"damage_types"`
	HigherLevel   prose    `json:"higher_level"`
}

func (r spellRecord) lacks() string { return when(r.Level == nil, "level") }

type spellPatterns struct{ time, damage, amount, protection *regexp.Regexp }

var spellText = sync.OnceValue(func() spellPatterns {
	damageType := "(?:" + strings.Join(compendium.DamageType("").Values(), "|") + ")"
	return spellPatterns{
		time:       regexp.MustCompile(`(\d)([a-z])`),
		damage:     regexp.MustCompile(`\b` + damageType + `(?:,? (?:or |and )?` + damageType + `)* damage`),
		amount:     regexp.MustCompile(`\dd\d|\d ` + damageType + `|damage equal to`),
		protection: regexp.MustCompile(`(?:resistan|immun|vulnerab)\w* to [^.;]*|at least \d+ \w+ damage`),
	}
})

func readSpells(s *source) []compendium.Spell {
	var spells []compendium.Spell
	for _, r := range loadEntries[spellRecord](s, "Spell") {
		material := when(r.Material, join(" ", "M", when(r.Materials != "", "("+string(r.Materials)+")")))
		details := &compendium.SpellDetails{
			Level:         int(*r.Level),
			School:        label(r.School),
			Classes:       labels(r.Classes),
			CastingTime:   spellText().time.ReplaceAllString(label(r.CastingTime), "$1 $2"),
			Trigger:       string(r.Trigger),
			Range:         string(r.Range),
			Components:    join(", ", when(r.Verbal, "V"), when(r.Somatic, "S"), material),
			Duration:      when(r.Concentration, "concentration, up to ") + strings.TrimPrefix(string(r.Duration), "up to "),
			Concentration: r.Concentration,
			Ritual:        r.Ritual,
			DamageTypes:   damageDealt(string(r.Desc), r.DamageTypes),
			Description:   string(r.Desc),
			HigherLevel:   string(r.HigherLevel),
		}
		// The data also lists saves that a spell merely mentions, as Haste does.
		if save := strings.ToLower(r.SavingThrow); callsForSave(string(r.Desc), save) {
			details.SavingThrow = save
		}
		spells = append(spells, compendium.Spell{Heading: r.heading(summarizeSpell(details)), SpellDetails: details})
	}
	return spells
}

func callsForSave(description, ability string) bool {
	text := strings.ToLower(description)
	return strings.Count(text, ability+" saving throw") > strings.Count(text, "advantage on "+ability+" saving throw")
}

// damageDealt goes by the text: the data often lists one type of several, none, or one that the spell protects from.
// A listed type is believed if the text mentions it at all, outside a protection.
func damageDealt(description string, listed []string) []string {
	patterns := spellText()
	text := patterns.protection.ReplaceAllString(strings.ToLower(description), "")
	types := compendium.Mentioned(text, listed)
	for sentence := range strings.SplitSeq(text, ".") {
		if strings.Contains(sentence, "damage") && patterns.amount.MatchString(sentence) {
			phrases := strings.Join(patterns.damage.FindAllString(sentence, -1), " ")
			types = append(types, compendium.Mentioned(phrases, compendium.DamageType("").Values())...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(types)))
}

func summarizeSpell(spell *compendium.SpellDetails) string {
	kind := fmt.Sprintf("Level %d %s", spell.Level, spell.School)
	if spell.Level == 0 {
		kind = capitalize(spell.School) + " cantrip"
	}
	return join("; ", kind+when(spell.Ritual, " (ritual)"), spell.CastingTime, spell.Range, spell.Duration,
		when(len(spell.DamageTypes) > 0, strings.Join(spell.DamageTypes, ", ")+" damage"))
}

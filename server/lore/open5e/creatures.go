package open5e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

type creatureRecord struct {
	record
	Size        string  `json:"size"`
	Type        string  `json:"type"`
	Alignment   prose   `json:"alignment"`
	Challenge   number  `json:"challenge_rating"`
	ArmorClass  number  `json:"armor_class"`
	Armor       prose   `json:"armor_detail"`
	HitPoints   number  `json:"hit_points"`
	HitDice     string  `json:"hit_dice"`
	Initiative  *number `json:"initiative_bonus"`
	Walk        number  `json:"walk"`
	Burrow      number  `json:"burrow"`
	Climb       number  `json:"climb"`
	Fly         number  `json:"fly"`
	Swim        number  `json:"swim"`
	Hover       bool    `json:"hover"`
	Blindsight  number  `json:"blindsight_range"`
	Darkvision  number  `json:"darkvision_range"`
	Tremorsense number  `json:"tremorsense_range"`
	Truesight   number  `json:"truesight_range"`
	Perception  number  `json:"passive_perception"`
	Languages   prose   `json:"languages_desc"`

	Environments        []string `json:"environments"`
	Vulnerabilities     []string `json:"damage_vulnerabilities"`
	Resistances         []string `json:"damage_resistances"`
	Immunities          []string `json:"damage_immunities"`
	Conditions          []string `json:"condition_immunities"`
	VulnerabilitiesText prose    `json:"damage_vulnerabilities_display"`
	ResistancesText     prose    `json:"damage_resistances_display"`
	ImmunitiesText      prose    `json:"damage_immunities_display"`
	ConditionsText      prose    `json:"condition_immunities_display"`

	// These come from families of fields, such as skill_bonus_stealth.
	scores, saves, skills map[string]int
}

func (r *creatureRecord) UnmarshalJSON(data []byte) error {
	type named creatureRecord
	var fields map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(data, (*named)(r)), json.Unmarshal(data, &fields)); err != nil {
		return err
	}
	r.scores, r.saves, r.skills = map[string]int{}, map[string]int{}, map[string]int{}
	for prefix, family := range map[string]map[string]int{"ability_score_": r.scores, "saving_throw_": r.saves, "skill_bonus_": r.skills} {
		for field, raw := range fields {
			if name, member := strings.CutPrefix(field, prefix); member && string(raw) != "null" {
				var value number
				if value.UnmarshalJSON(raw) != nil {
					return fmt.Errorf("%q is not a number", field)
				}
				family[name] = int(value)
			}
		}
	}
	return nil
}

type actionRecord struct {
	record
	Kind      string `json:"action_type"`
	Order     number `json:"order_in_statblock"`
	UsesType  string `json:"uses_type"`
	UsesParam number `json:"uses_param"`
	Form      prose  `json:"limited_to_form"`
	Cost      number `json:"legendary_action_cost"`
}

// readCreatures leaves CreatureActionAttack.json alone: its damage types are often wrong, and the actions' text has it all.
func readCreatures(s *source) []compendium.Creature {
	traits := loadChildren[record](s, "CreatureTrait")
	actions := loadChildren[actionRecord](s, "CreatureAction")
	var creatures []compendium.Creature
	for _, r := range loadEntries[creatureRecord](s, "Creature") {
		block := r.statBlock()
		for _, trait := range traits[r.Key] {
			block.Traits = append(block.Traits, compendium.Passage{Name: string(trait.Name), Description: string(trait.Desc)})
		}
		addActions(block, actions[r.Key])
		if isSRD(r.Document) && len(block.LegendaryActions) > 0 { // the data lacks the number, which is the same for all
			inLair := slices.ContainsFunc(block.Traits, func(t compendium.Passage) bool { return strings.Contains(t.Name, "in Lair") })
			block.LegendaryActionUses = "3 per round" + when(inLair, " (4 in its lair)")
		}
		harmful := slices.ContainsFunc(block.Actions, func(a compendium.Action) bool { return strings.Contains(a.Description, "damage") })
		if block.CR > 0 || harmful {
			block.XP = compendium.Experience(block.CR)
		}
		summary := fmt.Sprintf("%s %s, CR %s (%s XP), AC %d, %d HP", capitalize(block.Size), block.Type,
			compendium.FormatRating(block.CR), withCommas(block.XP), block.ArmorClass, block.HitPoints)
		creatures = append(creatures, compendium.Creature{Heading: r.heading(summary), StatBlock: block})
	}
	return creatures
}

func (r creatureRecord) statBlock() *compendium.StatBlock {
	feet := func(kind string, distance number) string {
		return when(distance > 0, fmt.Sprintf("%s %v ft.", kind, distance))
	}
	// The text has the exceptions ("from nonmagical attacks"), and is right where the two disagree.
	defenses := func(text prose, keys []string) string { return cmp.Or(string(text), strings.Join(keys, ", ")) }
	block := &compendium.StatBlock{
		Size: label(r.Size), Type: label(r.Type), Alignment: string(r.Alignment),
		CR: float64(r.Challenge), ProficiencyBonus: compendium.ProficiencyBonus(float64(r.Challenge)),
		ArmorClass: int(r.ArmorClass), Armor: string(r.Armor), HitPoints: int(r.HitPoints), HitDice: r.HitDice,
		Initiative: compendium.Modifier(r.scores["dexterity"]),
		Speed: join(", ", r.Walk.String()+" ft.", feet("burrow", r.Burrow), feet("climb", r.Climb),
			feet("fly", r.Fly)+when(r.Hover && r.Fly > 0, " (hover)"), feet("swim", r.Swim)),
		Abilities: compendium.Abilities{
			Strength: r.scores["strength"], Dexterity: r.scores["dexterity"], Constitution: r.scores["constitution"],
			Intelligence: r.scores["intelligence"], Wisdom: r.scores["wisdom"], Charisma: r.scores["charisma"],
		},
		DamageVulnerabilities: defenses(r.VulnerabilitiesText, r.Vulnerabilities),
		DamageResistances:     defenses(r.ResistancesText, r.Resistances),
		DamageImmunities:      defenses(r.ImmunitiesText, r.Immunities),
		ConditionImmunities:   defenses(r.ConditionsText, r.Conditions),
		Senses: join(", ", feet("blindsight", r.Blindsight), feet("darkvision", r.Darkvision), feet("tremorsense", r.Tremorsense),
			feet("truesight", r.Truesight), when(r.Perception > 0, "passive Perception "+r.Perception.String())),
		Languages:    string(r.Languages),
		Environments: labels(r.Environments),
	}
	if r.Initiative != nil {
		block.Initiative = int(*r.Initiative)
	}
	const allSkills = 18 // a creature that lists them all has zeros in place of nulls
	if len(r.skills) < allSkills {
		block.Skills, block.SavingThrows = r.skills, map[string]int{}
		for ability, bonus := range r.saves {
			if bonus != compendium.Modifier(r.scores[ability]) {
				block.SavingThrows[ability] = bonus
			}
		}
	}
	return block
}

func addActions(block *compendium.StatBlock, records []actionRecord) {
	slices.SortStableFunc(records, func(a, b actionRecord) int { return cmp.Compare(a.Order, b.Order) })
	for _, r := range records {
		list := &block.Actions
		switch r.Kind {
		case "BONUS_ACTION":
			list = &block.BonusActions
		case "REACTION":
			list = &block.Reactions
		case "LEGENDARY_ACTION":
			list = &block.LegendaryActions
		}
		*list = append(*list, compendium.Action{Name: string(r.Name), Usage: r.usage(), Description: string(r.Desc)})
	}
}

func (r actionRecord) usage() string {
	var limit string
	switch recharges := strings.HasPrefix(r.UsesType, "RECHARGE"); {
	case r.UsesType == "PER_DAY":
		limit = r.UsesParam.String() + "/Day"
	case recharges && r.UsesParam == 0:
		limit = "Recharges after a Short or Long Rest"
	case recharges:
		limit = "Recharge " + r.UsesParam.String() + when(r.UsesParam < 6, "-6")
	}
	return join("; ", limit, when(r.Kind == "LEGENDARY_ACTION" && r.Cost > 1, fmt.Sprintf("Costs %v Actions", r.Cost)), string(r.Form))
}

func withCommas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

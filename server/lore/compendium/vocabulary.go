package compendium

import (
	"slices"
	"strings"
)

// The closed lists of the game. Each one's Values method lists it.
type (
	// School is a school of magic.
	School string
	// DamageType is a kind of damage.
	DamageType string
	// Condition is a state such as prone.
	Condition string
	// CreatureType is a kind of creature.
	CreatureType string
	// Size is a creature's size.
	Size string
	// OptionType is a kind of character option.
	OptionType string
	// RuleType is a kind of rule.
	RuleType string
)

// The kinds of item, of character option and of rule that the code tells apart.
const (
	TypeWeapon    = "weapon"
	TypeArmor     = "armor"
	TypeGear      = "gear"
	TypeMagicItem = "magic-item"

	TypeClass      = "class"
	TypeRace       = "race"
	TypeBackground = "background"
	TypeFeat       = "feat"

	TypeRule = "rule"
)

// Values lists the schools.
func (School) Values() []string {
	return strings.Fields("abjuration conjuration divination enchantment evocation illusion necromancy transmutation")
}

// Values lists the damage types.
func (DamageType) Values() []string {
	return strings.Fields("acid bludgeoning cold fire force lightning necrotic piercing poison psychic radiant slashing thunder")
}

// Values lists the conditions.
func (Condition) Values() []string {
	return strings.Fields(`blinded charmed deafened exhaustion frightened grappled incapacitated invisible paralyzed
		petrified poisoned prone restrained stunned unconscious`)
}

// Values lists the creature types.
func (CreatureType) Values() []string {
	return strings.Fields("aberration beast celestial construct dragon elemental fey fiend giant humanoid monstrosity ooze plant undead")
}

// Values lists the sizes.
func (Size) Values() []string { return strings.Fields("tiny small medium large huge gargantuan") }

// Values lists the kinds of character option.
func (OptionType) Values() []string { return []string{TypeClass, TypeRace, TypeBackground, TypeFeat} }

// Values lists the kinds of rule.
func (RuleType) Values() []string {
	return strings.Fields("rule condition damage-type weapon-property skill ability-score magic-school language alignment")
}

// Standard lists the values of an open facet that are valid even if no loaded entry has them. Books may add more.
func (f Facet) Standard() []string {
	switch f {
	case ByClass:
		return strings.Fields("barbarian bard cleric druid fighter monk paladin ranger rogue sorcerer warlock wizard")
	case ByCastingTime:
		return []string{"action", "bonus action", "reaction", "1 minute", "10 minutes", "1 hour", "8 hours", "12 hours", "24 hours"}
	case ByRarity:
		return []string{"common", "uncommon", "rare", "very rare", "legendary", "artifact"}
	case ByDamageDice:
		return strings.Fields("1d4 1d6 1d8 1d10 1d12 2d6")
	case ByProperty:
		return strings.Fields("ammunition finesse heavy light loading reach special thrown two-handed versatile")
	case ByEnvironment:
		return strings.Fields("arctic coast desert forest grassland hills mountain ocean swamp underworld urban")
	}
	return nil
}

// Mentioned returns those of the values that are words of the text.
func Mentioned(text string, values []string) []string {
	words := Words(text)
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !slices.Contains(words, value) })
}

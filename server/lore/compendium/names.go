package compendium

import "strings"

// otherNames lists what else people call an entry: "Light Crossbow" for "Crossbow, light", "Acid" for "Acid (vial)",
// and the names under which the rulebooks print what the SRDs renamed.
func otherNames(name string) []string {
	var names []string
	plain, _, qualified := strings.Cut(name, " (")
	if !strings.Contains(name, "(+") { // "Longsword" does not mean "Longsword (+1)"
		if qualified {
			names = append(names, plain)
		}
		if noun, adjective, inverted := strings.Cut(plain, ", "); inverted {
			names = append(names, adjective+" "+noun)
		}
	}
	if printed := rulebookName(name); printed != "" {
		names = append(names, printed)
	}
	return names
}

func rulebookName(srdName string) string {
	switch srdName {
	case "Arcane Hand":
		return "Bigby's Hand"
	case "Arcane Sword":
		return "Mordenkainen's Sword"
	case "Arcanist's Magic Aura":
		return "Nystul's Magic Aura"
	case "Apparatus of the Crab":
		return "Apparatus of Kwalish"
	case "Efficient Quiver":
		return "Quiver of Ehlonna"
	case "Iron Bands", "Iron Bands of Binding":
		return "Iron Bands of Bilarro"
	case "Restorative Ointment":
		return "Keoghtom's Ointment"
	case "Mysterious Deck":
		return "Deck of Many Things"
	case "Dragon Orb":
		return "Orb of Dragonkind"
	}
	return ""
}

// weaponFamily gives the book's name for a magic weapon that the data lists once for each shape:
// "Vorpal Sword" for "Vorpal Glaive".
func weaponFamily(name string) []string {
	for _, family := range [...]string{"Berserker Axe", "Dancing Sword", "Vicious Weapon", "Vorpal Sword"} {
		if adjective, _, _ := strings.Cut(family, " "); strings.HasPrefix(name, adjective+" ") {
			return []string{family}
		}
	}
	for _, power := range [...]string{" of Life Stealing", " of Sharpness", " of Wounding"} {
		if strings.HasSuffix(name, power) {
			return []string{"Sword" + power}
		}
	}
	return nil
}

// WithoutInventor takes from a name's [Key] the wizard whom the rulebooks credit and the SRDs leave out,
// as in "Tasha's Hideous Laughter".
func WithoutInventor(key string) (rest string, found bool) {
	const inventors = "bigbys daerns drawmijs evards hewards leomunds melfs mordenkainens nolzurs nystuls otilukes ottos " +
		"quaals rarys tashas tensers"
	for inventor := range strings.FieldsSeq(inventors) {
		if rest, found := strings.CutPrefix(key, inventor); found && rest != "" {
			return rest, true
		}
	}
	return key, false
}

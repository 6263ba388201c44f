package compendium

import (
	"strconv"
	"strings"
)

// Item is a weapon, a suit of armor, a magic item or other gear.
type Item struct {
	Heading
	*ItemDetails
}

// ItemDetails is what an item in full adds to its heading.
type ItemDetails struct {
	Type               string   `json:"type"`
	Category           string   `json:"category,omitempty"`
	CostGP             *float64 `json:"cost_gp,omitempty"`
	WeightLB           *float64 `json:"weight_lb,omitempty"`
	Rarity             string   `json:"rarity,omitempty"`
	RequiresAttunement *bool    `json:"requires_attunement,omitempty"`
	Attunement         string   `json:"attunement,omitempty" doc:"Who can attune to it."`
	Weapon             *Weapon  `json:"weapon,omitempty"`
	Armor              *Armor   `json:"armor,omitempty"`
	Description        string   `json:"description,omitempty"`
}

// Weapon holds the statistics of a weapon, or of the one that a magic weapon is made from.
type Weapon struct {
	IsSimple   bool     `json:"is_simple"`
	DamageDice string   `json:"damage_dice,omitempty"`
	DamageType string   `json:"damage_type,omitempty"`
	Range      string   `json:"range,omitempty"`
	Properties []string `json:"properties,omitempty"`
	Mastery    string   `json:"mastery,omitempty"`
}

// Armor holds the statistics of armor or a shield, before any magic bonus.
type Armor struct {
	Category            string `json:"category"`
	ArmorClass          string `json:"armor_class"`
	StrengthRequired    int    `json:"strength_required,omitempty"`
	StealthDisadvantage bool   `json:"stealth_disadvantage,omitempty"`
}

// Card implements [Entry].
func (i Item) Card() Card {
	card := Card{Heading: i.Heading, Aliases: otherNames(i.Name)}
	card.tag(ByType, i.Type)
	if i.Type == TypeMagicItem {
		card.Group = 1
		if i.Weapon != nil {
			card.Aliases = append(card.Aliases, weaponFamily(i.Name)...)
		}
	} else if i.Rarity != "" {
		card.tag(ByType, TypeMagicItem) // such as a Potion of Healing, which shops sell
	}
	card.tag(ByCategory, i.Category)
	card.tag(ByRarity, i.Rarity)
	card.tag(ByAttunement, strconv.FormatBool(i.RequiresAttunement != nil && *i.RequiresAttunement))
	if i.CostGP != nil {
		card.Amounts = append(card.Amounts, Amount{Cost, *i.CostGP})
	}
	if i.WeightLB != nil {
		card.Amounts = append(card.Amounts, Amount{Weight, *i.WeightLB})
	}
	if i.Weapon != nil {
		card.tag(BySimple, strconv.FormatBool(i.Weapon.IsSimple))
		card.tag(ByDamageDice, i.Weapon.DamageDice)
		card.tag(ByDamageType, i.Weapon.DamageType)
		card.tag(ByProperty, strings.ToLower(i.Weapon.Mastery))
		for _, property := range i.Weapon.Properties {
			name, _, _ := strings.Cut(property, " (")
			card.tag(ByProperty, strings.ToLower(name))
		}
	}
	return card
}

// Text implements [Entry].
func (i Item) Text() string { return i.Category + "\n" + i.Attunement + "\n" + i.Description }

// Brief implements [Entry].
func (Item) Brief(heading Heading) Item { return Item{Heading: heading} }

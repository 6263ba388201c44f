package lore_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
	"github.com/lorekeeper/lorekeeper/server/lore/open5e"
	"github.com/lorekeeper/lorekeeper/server/lore/store"
)

var _ = Describe("the lookups, on the full books", Ordered, ContinueOnFailure, func() {
	const old, current = "&documents=srd-2014", "&documents=srd-2024"
	var c client

	BeforeAll(func(ctx SpecContext) {
		if _, err := os.Stat(fullBooks); err != nil {
			Skip("the Open5e data is not beside the checkout")
		}
		read, err := open5e.ReadPath(ctx, fullBooks)
		Expect(err).NotTo(HaveOccurred())
		Expect(read.Warnings).To(BeEmpty())
		dataDir := GinkgoT().TempDir()
		Expect(store.Save(dataDir, read.Books)).To(Succeed())
		c = newClient(repositoriesOf(dataDir))
	})

	DescribeTable("count", func(question string, total int) {
		Expect(pageOf[compendium.Heading](c, question)).To(And(HaveField("Total", total), HaveField("Note", "")))
	},
		func(question string, _ int) string { return question },
		Entry(nil, "spells?class_key=paladin"+old, 31),
		Entry(nil, "spells?documents=spells-that-dont-suck", 180),
		Entry(nil, "equipment?type=weapon"+old, 37),
		Entry(nil, "equipment?type=weapon"+current, 38),
		Entry(nil, "equipment?type=armor"+old, 13),
		Entry(nil, "character-options?type=race"+current, 9),
		Entry(nil, "rules?type=condition"+current, 15),
		Entry(nil, "rules?type=skill"+old, 18),
		Entry(nil, "rules?type=magic-school"+current, 8),
	)

	DescribeTable("list", func(question, names string) { Expect(c.names(question)).To(Equal(names)) },
		func(question, _ string) string { return question },
		Entry(nil, "spells?casting_time=8 hours"+current, "Awaken; Plant Growth"),
		Entry(nil, "spells?damage_type=poison"+old, "Cloudkill; Poison Spray; Prismatic Spray; Prismatic Wall"),
		Entry(nil, "spells?name=Bigby's Hand"+old, "Arcane Hand"),
		Entry(nil, "creatures?damage_vulnerability=cold"+current, "Magma Mephit; Salamander"),
		Entry(nil, "creatures?size=tiny&type=fiend"+current, "Imp; Quasit"),
		Entry(nil, "creatures?search=petrifying gaze"+old, "Basilisk; Medusa"),
		Entry(nil, "equipment?type=weapon&properties=two-handed&is_simple=true"+old, "Crossbow, light; Greatclub; Shortbow"),
		Entry(nil, "equipment?type=weapon&name=light crossbow", "Light Crossbow; Crossbow, light"),
		Entry(nil, "character-options?name=high elf", "High Elf; Elf"),
		Entry(nil, "character-options?name=Lightfoot Halfling", "Lightfoot"),
		Entry(nil, "equipment?type=gear&name=arrows", "Arrows (20); Arrow (bow)"),
		Entry(nil, "equipment?type=weapon&category=simple ranged"+old, "Crossbow, light; Dart; Shortbow; Sling"),
		Entry(nil, "character-options?name=life cleric", "Life Domain; Life Domain"),
		Entry(nil, "character-options?name=wizard", "Wizard; Wizard"),
		Entry(nil, "rules?name=prone"+current, "Prone"),
	)

	DescribeTable("tell", func(question, fact string) { Expect(c.first(question)).To(ContainSubstring(fact)) },
		func(question, fact string) string { return question + ": " + fact },
		Entry(nil, "spells?name=magic missile"+old, `"damage_types":["force"]`),
		Entry(nil, "spells?name=faerie fire"+old, `"classes":["bard","druid"]`),
		Entry(nil, "spells?name=scrying"+current, `"casting_time":"10 minutes"`),
		Entry(nil, "creatures?name=ankheg"+old, `"usage":"Recharge 6"`),
		Entry(nil, "creatures?name=knight"+old, "Recharges after a Short or Long Rest"),
		Entry(nil, "creatures?name=chain devil"+old, `"cr":8,"xp":3900,"proficiency_bonus":3`),
		Entry(nil, "creatures?name=frog"+old, `"xp":0`),
		Entry(nil, "creatures?name=wight"+old, `"damage_immunities":"poison"`),
		Entry(nil, "creatures?name=lich"+old, "Costs 3 Actions"),
		Entry(nil, "creatures?name=adult red dragon"+current, `"saving_throws":{"dexterity":6,"wisdom":7}`),
		Entry(nil, "creatures?name=adult red dragon"+current, "3 per round (4 in its lair)"),
		Entry(nil, "creatures?name=ghost&damage_resistance=slashing"+current, "(hover)"),
		Entry(nil, "equipment?name=vorpal sword"+current, `"rarity":"legendary"`),
		Entry(nil, "equipment?name=shortsword"+old, "1d6 piercing"),
		Entry(nil, "equipment?name=trident"+old, `"properties":["Thrown","Versatile (1d8)"]`),
		Entry(nil, "equipment?name=%2B1 plate armor"+current, `"rarity":"rare"`),
		Entry(nil, "equipment?type=magic-item&name=potion of healing"+current, `"cost_gp":50`),
		Entry(nil, "character-options?name=cleric&level=3"+old, `"spell_slots":{"1st":4,"2nd":2}`),
		Entry(nil, "character-options?name=warlock&level=11"+current, `"spell_slots":{"5th":3}`),
		Entry(nil, "character-options?name=monk"+current, `"saving_throws":["strength","dexterity"]`),
		Entry(nil, "character-options?name=deflect attacks", `"levels":[3]`),
		Entry(nil, "character-options?name=agonizing blast", `"parent":"Warlock"`),
		Entry(nil, "character-options?type=class"+old, "Path of the Berserker"),
		Entry(nil, "rules?name=concentration"+old, "Constitution saving throw"),
		Entry(nil, "rules?name=use an object", "Actions in Combat"),
		Entry(nil, "creatures?name=goblin"+current, `"name":"Goblin Warrior"`),
		Entry(nil, "creatures?name=aboleth&environment=Underdark", `"underworld"`),
		Entry(nil, "equipment?name=flame tongue", `"document":"srd-2024"`),
		Entry(nil, "rules?name=AC", `"name":"Armor Class"`),
		Entry(nil, "rules?search=what happens when I drop to 0 hit points", `"name":"Dropping to 0 Hit Points"`),
		Entry(nil, "rules?name=study", "Areas of Knowledge"),
		Entry(nil, "rules?search=how does grappling work", `"name":"Grappling","document":"srd-2024"`),
	)

	It("suggest what the 2024 rules renamed", func() {
		Expect(pageOf[compendium.Heading](c, "creatures?name=thug"+current).DidYouMean).To(Equal([]string{"Tough"}))
	})

	It("name the abilities of a book that is imported without the core", func(ctx SpecContext) {
		read, err := open5e.ReadPath(ctx, fullBooks+"/data/v2/wizards-of-the-coast/srd-2014")
		Expect(err).NotTo(HaveOccurred())
		Expect(read.Books.Rules).To(ContainElement(And(HaveField("Name", "Charisma"), HaveField("Type", "ability-score"))))
	})

	It("credits every book, and owns up to the corrections", func(ctx SpecContext) {
		Expect(c.credits(ctx)).To(And(ContainSubstring("Omega Ankh"), ContainSubstring("Kibbles"), ContainSubstring("Corrections were applied")))
	})
})

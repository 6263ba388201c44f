package compendium_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/server/lore/compendium"
)

var _ = DescribeTable("what follows from a challenge rating", func(rating float64, written string, xp, bonus int) {
	Expect(compendium.FormatRating(rating)).To(Equal(written))
	Expect(compendium.Experience(rating)).To(Equal(xp))
	Expect(compendium.ProficiencyBonus(rating)).To(Equal(bonus))
},
	Entry(nil, 0.0, "0", 10, 2), Entry(nil, 0.125, "1/8", 25, 2), Entry(nil, 0.5, "1/2", 100, 2), Entry(nil, 4.0, "4", 1100, 2),
	Entry(nil, 5.0, "5", 1800, 3), Entry(nil, 17.0, "17", 18000, 6), Entry(nil, 30.0, "30", 155000, 9),
)

var _ = DescribeTable("a name's key", func(name, key string) { Expect(compendium.Key(name)).To(Equal(key)) },
	Entry(nil, " HUNTER’S \t mark ", "huntersmark"), Entry(nil, "Will-o'-Wisp", "willowisp"),
	Entry(nil, "Naïve Épée", "naiveepee"), Entry(nil, "Longsword (+1)", "longsword1"), Entry(nil, "?!", ""),
)

var _ = It("rounds modifiers down", func() {
	Expect([]int{compendium.Modifier(1), compendium.Modifier(9), compendium.Modifier(11)}).To(Equal([]int{-5, -1, 0}))
})

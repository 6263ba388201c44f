package game_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/server/tw2002/game"
)

func read(lines ...string) game.State {
	var tracker game.Tracker
	for _, line := range lines {
		tracker.Observe(line)
	}
	return tracker.State()
}

const prompt = "Command [TL=00:00:00]:[734] (?=Help)? :"

var _ = Describe("Tracker", func() {
	It("reads a sector and its warps", func() {
		Expect(read("Sector  : 734 in uncharted space.", "Warps to Sector(s) :  12 - (655) - 901", prompt)).To(Equal(game.State{
			Sector: new(734), Warps: []int{12, 655, 901}, UnexploredWarps: []int{655}, SectorsVisited: []int{734}, VisitedCount: 1,
		}))
	})

	It("forgets the warps of the sector that it left, and lists each visit once", func() {
		state := read(prompt, "Warps to Sector(s) :  12", "Sector  : 12 in The Federation.", prompt)
		Expect(state.Warps).To(BeEmpty())
		Expect(state.SectorsVisited).To(Equal([]int{734, 12}))
	})

	DescribeTable("does not move the ship to a sector seen by",
		func(heading string) {
			state := read(prompt, "Warps to Sector(s) :  12", heading, "Sector  : 12 in uncharted space.", "Warps to Sector(s) :  5")
			Expect(state.SectorsVisited).To(Equal([]int{734}))
			Expect(state.Warps).To(Equal([]int{12}))
			Expect(read(heading, prompt, "Sector  : 12 in uncharted space.").Sector).To(HaveValue(Equal(12)))
		},
		Entry("a scan", "Long Range Scan"),
		Entry("a probe", "Probe entering sector : 12"),
	)

	DescribeTable("finds the sector in",
		func(line string) { Expect(read(line).Sector).To(HaveValue(Equal(82))) },
		Entry(nil, "Current Sector : 82"),
		Entry(nil, " Sect 82│Turns 9│Creds 5"),
		Entry(nil, "Computer command [TL=00:10:00]:[82] (?=Help)?"),
		Entry(nil, prompt+" Sector  : 82 in uncharted space."),
	)

	DescribeTable("finds credits in",
		func(line string, want int) { Expect(read(line).Credits).To(HaveValue(BeEquivalentTo(want))) },
		Entry(nil, "Credits        : 1,949,999", 1949999),
		Entry(nil, "You have 12,500 credits and 20 empty cargo holds.", 12500),
		Entry(nil, "You have 0 credits.", 0),
		Entry(nil, "You have 300 credits, and the Treasury has 9,000.", 300),
		Entry(nil, " Sect 82│Turns 9│Creds 5,000│Figs 30", 5000),
	)

	DescribeTable("finds turns in",
		func(line string, want int) { Expect(read(line).Turns).To(HaveValue(BeEquivalentTo(want))) },
		Entry(nil, "Turns left     : 65520", 65520),
		Entry(nil, "One turn deducted, 1,249 turns left.", 1249),
		Entry(nil, "You have 250 turns this Stardate.", 250),
		Entry(nil, "You have 5 credits and 1 turn left.", 1),
		Entry(nil, " Sect 82│Turns 1,000│Creds 5", 1000),
		Entry(nil, "You don't have any turns left.", 0),
	)

	DescribeTable("learns nothing from",
		func(line string) { Expect(read(line)).To(Equal(read())) },
		Entry(nil, "Turns to Warp  : 3"),
		Entry(nil, "Turns left     : Unlimited"),
		Entry(nil, "We'll buy them for 1,200 credits."),
		Entry(nil, "You have 9,000 credits in your account."),
		Entry(nil, "R Bob    Credits : 5"),
		Entry(nil, "Bob says Sector  : 5"),
		Entry(nil, "Sector  : 99999999999999999999 in nowhere."),
	)

	It("lists the latest visits and counts them all", func() {
		var lines []string
		for sector := 1; sector <= 250; sector++ {
			lines = append(lines, fmt.Sprintf("Sector  : %d in uncharted space.", sector))
		}
		state := read(lines...)
		Expect(state.VisitedCount).To(Equal(250))
		Expect(state.SectorsVisited).To(HaveLen(game.MaxVisitedListed))
		Expect(state.SectorsVisited[0]).To(Equal(51))
	})
})

var _ = DescribeTable("the text at the cursor",
	func(text string, isPrompt, halfPrinted bool) {
		Expect(game.IsPrompt(text)).To(Equal(isPrompt))
		Expect(game.IsHalfPrinted(text)).To(Equal(halfPrinted))
	},
	Entry(nil, prompt, true, false),
	Entry(nil, "Planet command (?=help) [D]", true, false),
	Entry(nil, "[Pause]", true, false),
	Entry(nil, "Do you want instructions (Y/N) [N]?", true, false),
	Entry(nil, "Your offer [1,204] ?", true, false),
	Entry(nil, prompt+" 12", false, false),
	Entry(nil, "Password:", false, false),
	Entry(nil, "Command [TL=00:00:00]:", false, true),
	Entry(nil, "Sector  :", false, true),
	Entry(nil, "Credits        :", false, true),
	Entry(nil, "Warps to Sector(s) :", false, true),
	Entry(nil, "Warps to Sector(s) :  12 - (655)", false, true),
)

func FuzzObserve(f *testing.F) {
	f.Add("Sector  : 7\nWarps to Sector(s) :  12 - (655)\nCredits : 1,000\n" + prompt)
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		state := read(strings.Split(text, "\n")...)
		g.Expect(state.Warps).To(ContainElements(state.UnexploredWarps))
		g.Expect(state.Sector == nil).To(Equal(state.VisitedCount == 0))
	})
}

package glob_test

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/lorekeeper/lorekeeper/internal/glob"
	"github.com/lorekeeper/lorekeeper/internal/property"
)

func asRegexp(pattern string) (*regexp.Regexp, error) {
	return regexp.Compile(`(?s)^` + strings.NewReplacer(`\*`, `.*`, `\?`, `.`).Replace(regexp.QuoteMeta(pattern)) + `$`)
}

var _ = Describe("globs", func() {
	DescribeTable("match whole names",
		func(pattern, name string, want bool) { Expect(glob.Match(pattern, name)).To(Equal(want)) },
		Entry(nil, "shop_*", "shop_", true), Entry(nil, "shop_*", "my_shop_a", false), Entry(nil, "shop", "Shop", false),
		Entry(nil, "/rows/*", "/rows/0/id", true), Entry(nil, "caf?", "café", true), Entry(nil, "[a", "[a", true), Entry(nil, "", "a", false),
		Entry("with many stars", strings.Repeat("*a", 50)+"b", strings.Repeat("a", 1000), false),
	)

	It("match as the same regular expression does", func() {
		property.Check(func(t *rapid.T) {
			pattern, name := rapid.StringMatching(`[aé*?]{0,5}`).Draw(t, "pattern"), rapid.StringMatching(`[aé/*]{0,5}`).Draw(t, "name")
			g := NewWithT(t)
			same, err := asRegexp(pattern)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(glob.Match(pattern, name)).To(Equal(same.MatchString(name)))
		})
	})

	It("match one of several, and none of none", func() {
		Expect(glob.Any([]string{"a*", "b*"}, "bc")).To(BeTrue())
		Expect(glob.Any(nil, "")).To(BeFalse())
	})

	It("ignore case and separators in a name", func() {
		Expect(glob.Name("db_*", "DBSession")).To(BeTrue())
		Expect(glob.Name("github_token", "GitHub-Token")).To(BeTrue())
		Expect(glob.Name("repository", "repository_url")).To(BeFalse())
	})
})

func FuzzMatch(f *testing.F) {
	f.Add("a*?é*", "a/béc")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		name = strings.ToValidUTF8(name, "")
		if same, err := asRegexp(pattern); err == nil && same.MatchString(name) != glob.Match(pattern, name) {
			t.Errorf("%q and %v disagree on %q", pattern, same, name)
		}
	})
}

package server

import (
	"encoding/json"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("the import rules", func() {
	const (
		storage = `^database/sql$|sqlite|/store$`
		mcp     = `mcp-go`
		auditor = `lorekeeper/audit(/|$)`
	)
	type listing struct{ Imports, Deps []string }
	list := func(path string) (found listing) {
		GinkgoHelper()
		output, err := exec.Command("go", "list", "-json=Imports,Deps", path).Output()
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Unmarshal(output, &found)).To(Succeed())
		return found
	}

	It("let the server reach storage and MCP, and not the auditor", func() {
		Expect(list("../cmd/lorekeeper").Deps).To(And(
			ContainElement(MatchRegexp(storage)), ContainElement(MatchRegexp(mcp)), Not(ContainElement(MatchRegexp(auditor)))))
	})

	It("keep storage from the code that makes tools of routes", func() {
		Expect(list("./route").Deps).NotTo(ContainElement(MatchRegexp(storage)))
	})

	DescribeTable("keep queries, rows and MCP from the toolset", func(path string) {
		toolset := list(path)
		Expect(toolset.Deps).NotTo(ContainElement(MatchRegexp(storage)))
		Expect(toolset.Imports).NotTo(ContainElement(MatchRegexp(mcp)))
	},
		Entry(nil, "./lore"), Entry(nil, "./studio"), Entry(nil, "./bbs"), Entry(nil, "./tw2002"),
	)
})

package contracts_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/audit"
	"github.com/lorekeeper/lorekeeper/audit/contract"
	"github.com/lorekeeper/lorekeeper/contracts"
	"github.com/lorekeeper/lorekeeper/fixtures/projects"
)

func findings(terms *contract.Contract, command ...string) (lines []string) {
	GinkgoHelper()
	report, err := audit.Run(context.Background(), audit.Options{Command: command, Contract: terms})
	Expect(err).NotTo(HaveOccurred())
	Expect(report.Problems).To(BeEmpty())
	for _, f := range report.Findings {
		lines = append(lines, fmt.Sprintf("%s %s %s %s %s", f.Severity, f.Rule, f.Tool, f.Pointer, f.Arguments))
	}
	return lines
}

var _ = Describe("the faulty server", func() {
	const first = ` {"project_id":"p-4100"}`
	expected := map[string][]string{
		"repository":       {"error param/injected list_projects /inputSchema/properties/repository "},
		"stored-rows":      {"error parity/unpublished-field get_project /structuredContent/github_token" + first, "error secret/field get_project /structuredContent/github_token" + first},
		"unpublished":      {"error parity/unpublished-field get_project /structuredContent/margin" + first},
		"body":             {"error parity/differs get_project /structuredContent/status" + first},
		"casing":           {"error parity/renamed-field get_project /structuredContent/created_at" + first},
		"null":             {"error parity/differs get_project /structuredContent/note" + first},
		"rounding":         {"error parity/differs get_project /structuredContent/budget" + first},
		"filter":           {`error parity/differs list_projects /structuredContent/projects/1/id {"status":"active"}`},
		"offset":           {`error parity/differs list_projects /structuredContent/projects/0/id {"offset":1}`},
		"default":          {`error parity/differs list_projects /structuredContent/projects {}`},
		"cap":              {`error parity/differs list_projects /structuredContent/projects {"limit":100}`},
		"error-as-success": {`error parity/outcome get_project /isError {"project_id":"audit"}`},
		"success-as-error": {`error parity/outcome check_health /isError {}`},
	}
	terms := load("../fixtures/faulty/contract.yaml")

	It("passes with no fault", func() { Expect(findings(terms, faulty)).To(BeEmpty()) })

	for _, fault := range projects.Faults() {
		It("gives exactly the findings of "+fault+", with no written case", func() {
			Expect(expected).To(HaveKey(fault))
			Expect(findings(terms, faulty, "--fault", fault)).To(Equal(expected[fault]))
		})
	}

	DescribeTable("breaks each ban of the built-in contract", func(fault, line string) {
		builtIn, err := contracts.BuiltIn()
		Expect(err).NotTo(HaveOccurred())
		Expect(findings(&contract.Contract{Forbid: builtIn.Forbid}, faulty, "--fault", fault)).To(ConsistOf(HavePrefix(line)))
	},
		Entry(nil, "repository", "error param/forbidden list_projects /inputSchema/properties/repository"),
		Entry(nil, "stored-rows", "error secret/forbidden-field get_project /structuredContent/github_token"),
	)
})

package matchers_test

import (
	"context"
	"net/http/httptest"
	"testing"

	"github.com/mark3labs/mcp-go/server"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/audit"
	. "github.com/lorekeeper/lorekeeper/audit/matchers"
	"github.com/lorekeeper/lorekeeper/fixtures/projects"
)

func TestMatchers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Matchers")
}

func serving(faults ...string) audit.Options {
	service, err := projects.New(faults...)
	Expect(err).NotTo(HaveOccurred())
	api := httptest.NewServer(service.REST())
	DeferCleanup(api.Close)
	return audit.Options{Serve: server.NewStdioServer(service.MCP()).Listen, REST: api.URL}
}

func connect(options audit.Options) *audit.Session {
	session, err := audit.Connect(context.Background(), options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Close() })
	return session
}

const project = `{"project_id": "p-4100"}`

var _ = Describe("the matchers", func() {
	It("pass a sound server", func(ctx SpecContext) {
		Expect(audit.Run(ctx, serving())).To(And(PassAudit(), HaveNoForbiddenParameters(), LeakNoSecrets(), MatchRESTBody()))
		session := connect(serving())
		Expect(session.Tools()).To(And(PassAudit(), HaveNoForbiddenParameters()))
		Expect(session.Call(ctx, "get_project", project)).To(And(PassAudit(), LeakNoSecrets(), MatchRESTBody()))
		Expect(session.CallExpectingError(ctx, "get_project", `{"project_id": "none"}`)).To(And(HaveField("Failed", true), PassAudit(), MatchRESTBody()))
	})

	It("each fail on their own family", func(ctx SpecContext) {
		Expect(audit.Run(ctx, serving("repository"))).To(And(Not(HaveNoForbiddenParameters()), Not(PassAudit()), LeakNoSecrets(), MatchRESTBody()))
		Expect(connect(serving("repository")).Tools()).NotTo(HaveNoForbiddenParameters())
		Expect(audit.Run(ctx, serving("casing"))).To(And(HaveNoForbiddenParameters(), LeakNoSecrets(), Not(MatchRESTBody())))
		Expect(audit.Run(ctx, serving("stored-rows"))).NotTo(LeakNoSecrets())
	})

	It("fail each call that shows a fault, not only the first", func(ctx SpecContext) {
		session := connect(serving("null"))
		for range 2 {
			Expect(session.Call(ctx, "get_project", project)).NotTo(MatchRESTBody())
			Expect(session.Call(ctx, "get_project", `{"project_id": "p-4101"}`)).To(MatchRESTBody())
		}
	})

	It("keep secrets, and what REST keeps back, out of what Gomega may print", func(ctx SpecContext) {
		call, err := connect(serving("stored-rows", "unpublished")).Call(ctx, "get_project", project)
		Expect(err).NotTo(HaveOccurred())
		Expect(call.Body).To(And(ContainSubstring(`"github_token":"[hidden]"`), ContainSubstring(`"margin":"[hidden]"`), ContainSubstring("project 0")))
		Expect(LeakNoSecrets().FailureMessage(call)).To(ContainSubstring("secret/field get_project /structuredContent/github_token"))
	})

	It("give an error when their check could not run", func(ctx SpecContext) {
		missed, _ := connect(serving()).Call(ctx, "get_project", `{"project_id": "none"}`)
		Expect(missed).NotTo(PassAudit())
		Expect(MatchRESTBody().Match(missed)).Error().To(MatchError(ContainSubstring("only ever failed")))

		options := serving()
		options.REST = ""
		call, _ := connect(options).Call(ctx, "get_project", project)
		Expect(MatchRESTBody().Match(call)).Error().To(MatchError(ContainSubstring("no route")))
		Expect(HaveNoForbiddenParameters().Match(call)).Error().To(HaveOccurred())

		options = serving()
		options.NoCalls = true
		report, _ := audit.Run(ctx, options)
		Expect(LeakNoSecrets().Match(report)).Error().To(MatchError(ContainSubstring("--no-calls")))
		Expect(MatchRESTBody().Match(report)).Error().To(MatchError(ContainSubstring("no pair")))
		Expect(PassAudit().Match(audit.Exchange{})).Error().To(HaveOccurred())
		Expect(PassAudit().Match((*audit.Report)(nil))).Error().To(HaveOccurred())
	})
})

package contract_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/audit/contract"
	"github.com/lorekeeper/lorekeeper/audit/finding"
)

func load(text string) (*contract.Contract, error) {
	return contract.LoadFS(fstest.MapFS{"c.yaml": {Data: []byte(text)}}, "c.yaml")
}

func mustLoad(text string) *contract.Contract {
	GinkgoHelper()
	c, err := load(text)
	Expect(err).NotTo(HaveOccurred())
	return c
}

const everyKey = `version: 1
server: {command: ./shop, url: "http://127.0.0.1:${port}/mcp", args: [--port, 8080, ""], env: {A: 1.10, B: true, C: 2027-01-02, D: 007}, headers: {K: "${token}"}}
rest: {url: "http://127.0.0.1:${port.api}", openapi: /openapi.json, command: ./api, env: {A: b}, headers: {K: v}}
forbid: {params: ["db_*"], fields: [hash]}
clients: [openai]
call: ["search_*"]
snapshot: shop.json
setup:
  - {rest: post /login, form: {user: a}, headers: {K: v}, save: {token: $.token}}
  - {rest: "PUT /seed/${token}", body_file: seed.json}
  - {rest: POST /things, body: [1e3]}
  - tool: reset
tools:
  get_thing:
    route: GET /things/{id}
    rename: {size: per_page}
    select: {both: $.data}
    ignore: [$.ms]
    unordered: [$.tags]
    cases:
      - {name: big, args: {id: 9007199254740993}, expect: {$.b: null, $.a: [1]}}
      - error: true
  slow: {skip: Takes an hour.}
  exists:
profiles:
  none: {args: [], exposes: ["a*"], hides: ["b*"], env: {A: b}}
  same: {}
proxies:
  debug: {selector: command, targets: {1: one}}
waivers:
  - {rule: param/*, tool: a, pointer: /b, reason: Soon gone., until: 2027-06-30}
severity: {client/*: note}
fail_on: warning
`

var _ = Describe("Load", func() {
	It("takes scalars as they were typed", func() {
		Expect(mustLoad(everyKey).Server).To(Equal(contract.Server{
			Command: "./shop", URL: "http://127.0.0.1:${port}/mcp", Args: []string{"--port", "8080", ""},
			Env: map[string]string{"A": "1.10", "B": "true", "C": "2027-01-02", "D": "007"}, Headers: map[string]string{"K": "${token}"},
		}))
	})

	It("reads steps", func() {
		steps := mustLoad(everyKey).Setup
		Expect(steps[0].REST.String()).To(Equal("POST /login"))
		Expect(steps[0].Save["token"].String()).To(Equal("$.token"))
		Expect(steps[0].Body).To(BeNil())
		Expect(steps[2].Body.JSON()).To(Equal("[1e3]"))
		Expect(steps[3]).To(And(HaveField("Line", 12), HaveField("Args.JSON()", "{}"), HaveField("REST.IsZero()", true)))
	})

	It("reads tools and cases", func() {
		tools := mustLoad(everyKey).Tools
		Expect(tools).To(HaveKeyWithValue("exists", contract.Tool{Line: 24}))
		tool := tools["get_thing"]
		Expect(tool.Route).To(Equal(contract.Route{Method: "GET", Path: "/things/{id}"}))
		Expect(tool.Select).To(And(HaveField("MCP.String()", "$.data"), HaveField("REST.String()", "$.data")))
		Expect(tool.Cases[0].Args.JSON()).To(Equal(`{"id":9007199254740993}`))
		Expect(fmt.Sprint(tool.Cases[0].Expect)).To(Equal("[{$.b null} {$.a [1]}]"))
		Expect(tool.Cases[1]).To(And(HaveField("Error", true), HaveField("Line", 22), HaveField("Args.JSON()", "{}")))
	})

	It("tells a profile with no arguments from one that keeps the server's", func() {
		profiles := mustLoad(everyKey).Profiles
		Expect(profiles["none"].Args).To(Equal([]string{}))
		Expect(profiles["same"].Args).To(BeNil())
	})

	It("reads waivers and severities", func() {
		c := mustLoad(everyKey)
		until := time.Date(2027, 6, 30, 0, 0, 0, 0, time.UTC)
		Expect(c.Waivers).To(Equal([]contract.Waiver{{Rule: "param/*", Tool: "a", Pointer: "/b", Reason: "Soon gone.", Until: until, Line: 31}}))
		Expect(c.Severity).To(Equal(map[string]finding.Severity{"client/*": finding.Note}))
		Expect(c.FailOn).To(Equal(finding.Warning))
	})

	It("drops a pasted space from a name, and keeps one in an argument", func() {
		c := mustLoad("version: 1\nforbid: {params: [a,\u00a0b]}\nserver: {args: [' c']}")
		Expect(append(c.Forbid.Params, c.Server.Args...)).To(Equal([]string{"a", "b", " c"}))
	})

	It("shares settings through anchors under an x- key", func() {
		c := mustLoad("version: 1\nx-list: &list {ignore: [$.ms]}\ntools:\n  a: {<<: *list, route: GET /a}\n")
		Expect(c.Tools["a"].Ignore).To(ConsistOf(HaveField("String()", "$.ms")))
	})

	It("reads files from beside the contract", func() {
		folder := GinkgoT().TempDir()
		Expect(os.CopyFS(folder, fstest.MapFS{"in/c.yaml": {Data: []byte("version: 1")}, "in/seed": {Data: []byte("rows")}})).To(Succeed())
		onDisk, err := contract.Load(filepath.Join(folder, "in", "c.yaml"))
		Expect(err).NotTo(HaveOccurred())
		Expect(onDisk.Dir).To(Equal(filepath.Join(folder, "in")))
		Expect(onDisk.ReadFile("./seed")).To(BeEquivalentTo("rows"))
		builtIn, err := contract.LoadFS(os.DirFS(folder), "in/c.yaml")
		Expect(err).NotTo(HaveOccurred())
		Expect(builtIn.Dir).To(BeEmpty())
		Expect(builtIn.ReadFile("./seed")).To(BeEquivalentTo("rows"))
	})

	It("lists every problem at once, in the file's order", func() {
		_, err := load("version: 1\ncall: a\nsnapshot: [a]\n")
		Expect(err).To(MatchError("c.yaml:2: call takes a list ([a, b]), not a single value\nc.yaml:3: snapshot takes a single value, not a list ([a, b])"))
	})

	DescribeTable("refuses a version that it cannot read",
		func(text, want string) { Expect(load(text)).Error().To(MatchError(want)) },
		Entry("newer, whatever its keys", "version: 2\nnovel: 1", "c.yaml:1: version 2 is newer than this lorekeeper-audit, which reads version 1; upgrade it"),
		Entry("unknown", "version: one", "c.yaml:1: unknown version; write version: 1"),
		Entry("missing", "call: [a]", `c.yaml:1: the contract needs the key "version"`),
		Entry("of an empty file", "", "c.yaml:1: a contract is a mapping that starts with version: 1"),
	)

	DescribeTable("refuses what would switch a check off, and quotes no value",
		func(line, want string) {
			Expect(load("version: 1\n" + line)).Error().To(MatchError(And(
				HavePrefix("c.yaml:2: "), ContainSubstring(want), Not(ContainSubstring("hunter")), Not(ContainSubstring("\n")))))
		},
		func(line, _ string) string { return line },
		Entry(nil, "forbid: {feilds: [a]}", `unknown key "feilds"; did you mean "fields"?`),
		Entry(nil, "forbid: {parameters: [a]}", `did you mean "params"?`),
		Entry(nil, "failOn: warning", `did you mean "fail_on"?`),
		Entry(nil, "waivers: [{rule: a, reson: b}]", `did you mean "reason"?`),
		Entry(nil, "forbid: {params: [a], params: [b]}", `duplicate key "params"`),
		Entry(nil, "tools: {a: {cases: [{args: {n: 1, n: 2}}]}}", `duplicate key "n"`),
		Entry(nil, "tools: {a: {cases: [{args: [hunter]}]}}", "args takes a mapping"),
		Entry(nil, "tools: {a: {cases: [~]}}", "an item of cases is empty"),
		Entry(nil, "tools: {a: {cases: [{error: hunter}]}}", "error takes true or false"),
		Entry(nil, "tools: {a: {cases: [{expect: {name: hunter}}]}}", "starts with $"),
		Entry(nil, "tools: {a: {ignore: [$.a-b]}}", "invalid JSONPath"),
		Entry(nil, "tools: {a: {route: /things}}", "a method and a path"),
		Entry(nil, "tools: {a: {route: 'GET http://u:hunter@x/a'}}", "starts with /"),
		Entry(nil, "tools: {a: {route: 'GET /a/{id'}}", "not closed"),
		Entry(nil, "tools: {a: {skip: false}}", "remove the key"),
		Entry(nil, "tools: {a: {skip: ''}}", "skip has no value"),
		Entry(nil, "tools: {a: {rename: {b: d, c: d}}}", "two arguments"),
		Entry(nil, "tools: {a: {select: {both: $.a, mcp: $.b}}}", "select takes both, or"),
		Entry(nil, "forbid: {params: ['db, ctx']}", "is one glob"),
		Entry(nil, "forbid: {fields: ['^db_.*']}", "is one glob"),
		Entry(nil, "snapshot:", "snapshot has no value"),
		Entry(nil, "clients: [claude]", "must be one of anthropic"),
		Entry(nil, "severity: {a: off}", "must be one of error, warning, note"),
		Entry(nil, "fail_on: note", "must be one of error, warning,"),
		Entry(nil, "server: {env: {TOKEN=hunter}}", `"TOKEN…" in env has no value`),
		Entry(nil, "server: {env: {A: !hunter x}}", "put quotes"),
		Entry(nil, "server: {env: {A: 'a${hunter'}}", "write $${"),
		Entry(nil, "server: {args: ['${prot}']}", "no setup step saves ${prot}"),
		Entry(nil, "server: {args: ['${env.}']}", "no setup step saves ${env.}"),
		Entry(nil, "proxies: {a: {targets: {b: c}}}", `needs the key "selector"`),
		Entry(nil, "waivers: [{rule: a}]", `needs the key "reason"`),
		Entry(nil, "waivers: [{rule: a, reason: ' '}]", "reason has no value"),
		Entry(nil, "waivers: [{reason: a}]", "would waive everything"),
		Entry(nil, "waivers: [{rule: a, reason: b, until: 01/02/2027}]", "year-month-day"),
		Entry(nil, "waivers: [{rule: a, reason: b, until: 2027-02-30}]", "year-month-day"),
		Entry(nil, "setup: [{}]", "exactly one of rest and tool"),
		Entry(nil, "setup: [{rest: GET /a, tool: b}]", "exactly one of rest and tool"),
		Entry(nil, "setup: [{tool: a, body: {}}]", "a tool step takes args"),
		Entry(nil, "setup: [{rest: POST /a, args: {}}]", "args is for tool steps"),
		Entry(nil, "setup: [{rest: POST /a, body: {}, form: {}}]", "has body and form"),
		Entry(nil, "setup: [{rest: 'POST /a/{id}'}]", "nothing fills"),
		Entry(nil, "setup: [{tool: a, save: {port: $.a}}]", "built in"),
		Entry(nil, "setup: [{tool: a, args: {b: '${id}'}, save: {id: $.id}}]", "before the step that saves it"),
		Entry(nil, "setup: [{tool: a, save: {project: $.id}}, {tool: b, args: {c: ['${projet}']}}]", "did you mean ${project}"),
	)
})

func FuzzLoad(f *testing.F) {
	f.Add(everyKey)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := load(text); err == nil && c.Version != contract.Version {
			t.Fatalf("%q loaded with version %d", text, c.Version)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	for _, cases := range []int{2000, 20000} {
		var text strings.Builder
		text.WriteString("version: 1\ntools:\n  list_rows:\n    cases:\n")
		for n := range cases {
			fmt.Fprintf(&text, "      - args: {n: %d}\n", n)
		}
		b.Run(fmt.Sprint(cases, " cases"), func(b *testing.B) {
			for b.Loop() {
				if _, err := load(text.String()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

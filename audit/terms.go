package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/lorekeeper/lorekeeper/audit/contract"
	"github.com/lorekeeper/lorekeeper/audit/finding"
)

// terms are the contract with the options laid over it. Its strings may hold ${variables}.
type terms struct {
	contract.Contract
	// command and restCommand are split into words, and run in commandDir and Dir.
	command, restCommand []string
	commandDir           string
	// openAPIFlag says that REST.OpenAPI is no contract's, and so is relative to the current folder.
	openAPIFlag bool
}

func newTerms(o *Options) (*terms, error) {
	t := &terms{}
	if o.Contract != nil {
		t.Contract = *o.Contract
	}
	t.Forbid.Params, t.Forbid.Fields = slices.Concat(t.Forbid.Params, o.Forbid), slices.Concat(t.Forbid.Fields, o.ForbidFields)
	t.Clients, t.Call = slices.Concat(t.Clients, o.Clients), slices.Concat(t.Call, o.Call)
	t.FailOn = cmp.Or(o.FailOn, t.FailOn, finding.Error)
	t.Server.Env = overlay(t.Server.Env, o.Env, strings.Clone)
	t.Server.Headers = overlay(t.Server.Headers, o.Headers, http.CanonicalHeaderKey)
	t.REST.Headers = overlay(t.REST.Headers, o.RESTHeaders, http.CanonicalHeaderKey)
	t.Server.URL, t.REST.OpenAPI, t.openAPIFlag = cmp.Or(literal(o.URL), t.Server.URL), cmp.Or(literal(o.OpenAPI), t.REST.OpenAPI), o.OpenAPI != ""
	if o.REST != "" {
		if strings.Contains(t.REST.URL, "${port") {
			t.REST.Command = "" // it would listen somewhere else
		}
		t.REST.URL = literal(o.REST)
	}
	var err error
	switch {
	case o.Serve != nil:
		t.Server.URL = ""
	case len(o.Command) > 0:
		for _, word := range o.Command {
			t.command = append(t.command, literal(word))
		}
	case o.URL == "" && t.Server.Command != "":
		t.commandDir = t.Dir
		if t.command, err = SplitCommand(t.Server.Command, t.Dir); err != nil {
			return nil, fmt.Errorf("%s: server.command: %w", t.Source, err)
		}
	}
	if t.REST.Command != "" {
		if t.restCommand, err = SplitCommand(t.REST.Command, t.Dir); err != nil {
			return nil, fmt.Errorf("%s: rest.command: %w", t.Source, err)
		}
	}
	if o.Catalog != "" {
		return t, nil
	}
	return t, t.checkLive(o)
}

func (t *terms) checkLive(o *Options) error {
	switch {
	case t.command == nil && t.Server.URL == "" && o.Serve == nil:
		return errors.New("there is no server to audit: give --server, --url, --catalog or --mcp-config, or a contract with server.command or server.url")
	case t.Server.URL == "" && len(o.Headers) > 0:
		return errors.New("--header is for a server at --url; give a stdio server its credentials with --env")
	case t.command == nil && len(o.Env) > 0:
		return errors.New("--env is for a server that the audit starts; give a server at --url its credentials with --header")
	case t.REST.URL != "":
		return nil
	case t.REST.OpenAPI != "" || t.REST.Command != "" || len(t.REST.Headers) > 0:
		return errors.New("the REST twin has no address: give --rest, or rest.url in the contract")
	}
	for _, step := range t.Setup {
		if !step.REST.IsZero() {
			return fmt.Errorf("%s:%d: the step needs --rest, or rest.url in the contract", t.Source, step.Line)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Tools)) {
		if !t.Tools[name].Route.IsZero() {
			return fmt.Errorf("%s:%d: the route of %s needs --rest, or rest.url in the contract", t.Source, t.Tools[name].Line, name)
		}
	}
	return nil
}

// literal keeps an option's text from being read as ${variables}.
func literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

func overlay(base, options map[string]string, canonical func(string) string) map[string]string {
	merged := map[string]string{}
	for name, value := range base {
		merged[canonical(name)] = value
	}
	for name, value := range options {
		merged[canonical(name)] = literal(value)
	}
	return merged
}

// SplitCommand splits a command line into words as a shell would, unless it names a file in dir.
func SplitCommand(line, dir string) ([]string, error) {
	file := line
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	if info, err := os.Stat(file); err == nil && !info.IsDir() {
		if filepath.Base(line) == line {
			line = "." + string(filepath.Separator) + line
		}
		return []string{line}, nil
	}
	if filepath.Separator == '\\' {
		line = strings.ReplaceAll(line, `\`, `\\`)
	}
	parser := shellwords.NewParser()
	words, err := parser.Parse(line)
	switch {
	case err != nil:
		return nil, errors.New("the command has an unclosed quote or an unquoted bracket")
	case parser.Position >= 0:
		return nil, errors.New("the command is not run by a shell: quote &, ;, |, < and >, or use sh -c")
	case len(words) == 0:
		return nil, errors.New("the command is empty")
	case strings.Contains(words[0], "=") && !strings.ContainsAny(strings.Split(words[0], "=")[0], `/\`):
		return nil, errors.New("the command is not run by a shell: set variables with --env, or env in the contract")
	}
	return words, nil
}

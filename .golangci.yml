version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, ginkgolinter, gocritic, misspell, modernize, nolintlint, unconvert, unparam, usestdlibvars]
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega, github.com/lorekeeper/lorekeeper/audit/matchers]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

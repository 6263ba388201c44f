package secret

import (
	"strings"

	"github.com/lorekeeper/lorekeeper/internal/credential"
)

// tables scans the secret columns of CSV, tab-separated and Markdown tables, and those that SQL shells print.
func (sc *scan) tables(text string) {
	var columns []field
	var delimiter string
	opens := true // whether this line may be a header
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		switch rule := strings.Trim(line, "-+=|: `") == ""; {
		case rule:
			opens = columns == nil || line == ""
		case opens && len(line) < 4096:
			delimiter, columns = sc.header(line)
			opens = delimiter == ""
		case columns != nil && strings.Count(line, delimiter) == len(columns)-1:
			for i, cell := range cells(line, delimiter) {
				sc.cell(cell, columns[i])
			}
		default:
			opens = !strings.Contains(line, delimiter)
		}
	}
}

func (sc *scan) header(line string) (delimiter string, columns []field) {
	switch {
	case strings.Contains(line, "|"):
		delimiter = "|"
	case strings.Contains(strings.TrimSpace(line), "\t"):
		delimiter = "\t"
	case strings.Contains(line, ",") && !strings.Contains(line, ", ") && !strings.HasSuffix(line, ","): // not prose or code
		delimiter = ","
	default:
		return "", nil
	}
	return delimiter, secretColumns(cells(line, delimiter), sc.banned)
}

func cells(line, delimiter string) []string {
	row := strings.Split(line, delimiter)
	for i := range row {
		row[i] = strings.Trim(row[i], " \"'`")
	}
	return row
}

func (sc *scan) cell(text string, column field) {
	switch {
	case column.banned:
		sc.found.add(text)
		sc.reportOnce(Leak{Kind: Banned, Name: column.name}, column.name)
	case column.strength.Holds(text) && looksReal(text):
		sc.entry(column.name, text)
	}
}

// entry reports a secret cell or entry. Those of one name are one leak, as they have one cause.
func (sc *scan) entry(name, text string) {
	sc.found.add(text)
	if !sc.reportKnown(text) && sc.inString.names[name] == 0 {
		sc.reportOnce(Leak{Kind: Field, Name: name}, text)
	}
}

// manifests scans the data of Kubernetes Secrets in YAML.
func (sc *scan) manifests(text string) {
	if !strings.Contains(text, "kind: Secret") {
		return
	}
	for document := range strings.SplitSeq(text, "\n---") {
		if !strings.Contains(document, "kind: Secret\n") && !strings.Contains(document, "kind: Secret\r") && !strings.HasSuffix(document, "kind: Secret") {
			continue
		}
		dataIndent := -1
		for line := range strings.Lines(document) {
			indent := len(line) - len(strings.TrimLeft(line, " "))
			name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
			value = strings.Trim(value, ` "'`)
			switch {
			case value == "" && (name == "data" || name == "stringData"):
				dataIndent = indent
			case indent <= dataIndent:
				dataIndent = -1
			case dataIndent >= 0 && !isPublicEntry(name) && !strings.HasPrefix(name, "#") && isMarkedSecret(value) && !credential.Example(fromBase64(value)):
				sc.entry(name, value)
			}
		}
	}
}

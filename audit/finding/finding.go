// Package finding defines what rules produce and reports show.
package finding

// Severity is how much a finding matters.
type Severity string

// The severities. An error breaks a caller, a MUST of the specification, or the contract.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Rank orders severities: the higher, the worse.
func (s Severity) Rank() int {
	switch s {
	case Error:
		return 2
	case Warning:
		return 1
	}
	return 0
}

// Finding is one cause of trouble, however often it was met.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Server names the server in a report on several.
	Server string `json:"server,omitempty"`
	// Tool is empty for a finding about the server as a whole.
	Tool string `json:"tool,omitempty"`
	// Pointer is a JSON Pointer into the tool's definition or result.
	Pointer string `json:"pointer"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// Reproduce is the command that shows the finding again.
	Reproduce string `json:"reproduce,omitempty"`
	// ReproduceREST is the command that asks the REST twin for its side of a difference.
	ReproduceREST string `json:"reproduce_rest,omitempty"`
	// Arguments is the smallest call that showed it, as JSON.
	Arguments string `json:"arguments,omitempty"`
	// Count is how many repeats were folded into this finding, itself included.
	Count int `json:"count,omitempty"`
	// Reason is the waiver's, on a waived finding.
	Reason string `json:"reason,omitempty"`
	// Cause tells apart findings of one rule at one place. It is stable from run to run.
	Cause string `json:"-"`
}

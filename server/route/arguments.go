package route

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/danielgtaylor/huma/v2"
)

// arguments are a call's input as a JSON tree. Numbers are json.Number until checked, then int64 or float64.
type arguments map[string]any

// parseArguments reads a JSON object. Nothing at all, and null, mean no arguments.
func parseArguments(data []byte) (arguments, error) {
	args := arguments{}
	if text := bytes.TrimSpace(data); len(text) == 0 || string(text) == "null" {
		return args, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if !json.Valid(data) || decoder.Decode(&args) != nil {
		return nil, Invalid("the arguments must be one JSON object")
	}
	return args, nil
}

// check refuses what the schema forbids, and brings the rest to one form: enums as declared, and defaults filled in.
func (a arguments) check(s *huma.Schema) error {
	if _, err := conform("", map[string]any(a), s); err != nil {
		return err
	}
	return checkBounds("", map[string]any(a), s)
}

func checkBounds(at string, value any, s *huma.Schema) error {
	var result huma.ValidateResult
	huma.Validate(nil, s, huma.NewPathBuffer([]byte(at), len(at)), huma.ModeWriteToServer, value, &result)
	if len(result.Errors) == 0 {
		return nil
	}
	// huma's own text repeats the value, which may be a credential.
	detail, _ := errors.AsType[*huma.ErrorDetail](result.Errors[0])
	return Invalid("%s: %s", detail.Location, detail.Message)
}

// into fills a handler's input from checked arguments.
func (a arguments) into(input any) error {
	data, err := encode(a)
	if err != nil {
		return err
	}
	err = json.Unmarshal(data, input)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Invalid("%s: the value is out of range", mismatch.Field)
	}
	if err != nil {
		return Invalid("%.200v", err)
	}
	return nil
}

package otlp

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/lorekeeper/lorekeeper/internal/textfile"
)

// The media types of OTLP/HTTP.
const (
	ProtobufType = "application/x-protobuf"
	JSONType     = "application/json"
)

// encoding is how a request is written, and so how its answer must be.
type encoding interface {
	mediaType() string
	decode(body []byte) (ptrace.Traces, error)
	// success is an empty ExportTraceServiceResponse.
	success() []byte
	// failure is a google.rpc.Status with only its message.
	failure(message string) []byte
}

type protobufEncoding struct{}

func (protobufEncoding) mediaType() string { return ProtobufType }
func (protobufEncoding) success() []byte   { return nil }

func (protobufEncoding) decode(body []byte) (ptrace.Traces, error) {
	return new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
}

func (protobufEncoding) failure(message string) []byte {
	const messageTag = 2<<3 | 2 // field 2, which has a length
	return append(binary.AppendUvarint([]byte{messageTag}, uint64(len(message))), message...)
}

type jsonEncoding struct{}

func (jsonEncoding) mediaType() string { return JSONType }
func (jsonEncoding) success() []byte   { return []byte("{}") }

func (jsonEncoding) decode(body []byte) (ptrace.Traces, error) {
	body, err := textfile.Decode(body)
	if err != nil {
		return ptrace.Traces{}, err
	}
	// pdata has no limit on nesting, and would drop whatever follows the first object.
	var checked jsontext.Value
	if err := json.Unmarshal(body, &checked, jsontext.AllowInvalidUTF8(true)); err != nil {
		return ptrace.Traces{}, err
	}
	if bytes.Contains(body, []byte("null")) {
		body = withoutNulls(body)
	}
	batch, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(body)
	if err != nil {
		// The rest quotes the body, which has not been masked.
		cause, _, _ := strings.Cut(err.Error(), ", error found in")
		if strings.HasPrefix(cause, "ID.") {
			return batch, fmt.Errorf("a traceId must be 32 hex digits and a spanId 16 (%s)", cause)
		}
		return batch, fmt.Errorf("a member has a value of the wrong type (%s)", cause)
	}
	return batch, nil
}

// withoutNulls drops the null members of valid JSON. Protobuf's JSON mapping reads them as absent, and pdata refuses them.
func withoutNulls(valid []byte) []byte {
	var kept bytes.Buffer
	decoder := jsontext.NewDecoder(bytes.NewBuffer(valid), jsontext.AllowInvalidUTF8(true))
	encoder := jsontext.NewEncoder(&kept, jsontext.AllowInvalidUTF8(true))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if within, length := decoder.StackIndex(decoder.StackDepth()); within == '{' && length%2 == 1 {
			if token = token.Clone(); decoder.PeekKind() == 'n' {
				_ = decoder.SkipValue()
				continue
			}
		}
		_ = encoder.WriteToken(token)
	}
	return kept.Bytes()
}

func (jsonEncoding) failure(message string) []byte {
	body, _ := json.Marshal(map[string]string{"message": message}) // valid text always encodes
	return body
}

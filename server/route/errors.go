package route

import (
	"fmt"
	"net/http"
)

// Error is a failure that the caller may read: a status on REST, and isError on MCP.
type Error struct {
	Status int
	// Message says what was wrong and what to do instead.
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [Error] with any 4xx or 5xx status.
func Errorf(status int, format string, args ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// NotFound says that the thing named does not exist (404).
func NotFound(format string, args ...any) error {
	return Errorf(http.StatusNotFound, format, args...)
}

// Invalid says that an argument is wrong (422).
func Invalid(format string, args ...any) error {
	return Errorf(http.StatusUnprocessableEntity, format, args...)
}

// Conflict says that the call does not fit the present state (409).
func Conflict(format string, args ...any) error {
	return Errorf(http.StatusConflict, format, args...)
}

// Unavailable says that something which the call needs cannot be reached or read (503).
func Unavailable(format string, args ...any) error {
	return Errorf(http.StatusServiceUnavailable, format, args...)
}

// Package audit connects to an MCP server, fails it on forbidden parameters and leaked secrets, and
// proves its tools' output equal to their REST routes' bodies.
//
// [Run] does a whole audit and returns its report. [Connect] starts a server once, for tests that
// make their own calls; package matchers has Gomega matchers for both.
//
// An audit goes in rounds: list, set up, make the written calls, call what needs no id, call with
// the ids seen, then confirm and shrink the differences. Package probe plans each round, wire makes its
// requests and rules judges them. A round ends before the next is planned, so the same seed gives the
// same calls however the answers race.
package audit

package schema

import (
	"slices"
	"unicode/utf8"

	"github.com/lorekeeper/lorekeeper/audit/jsontree"
)

// plainlyFits spares the usual case, a sound value under a simple schema, from compiling the schema
// and copying the value. It may say no to a value that fits, and the validator then decides.
func plainlyFits(node, value *jsontree.Value) bool {
	if node.Kind() != jsontree.Object {
		return node.IsTrue()
	}
	for keyword, rule := range node.Members() {
		if !plainlyMeets(node, keyword, rule, value) {
			return false
		}
	}
	return true
}

func plainlyMeets(node *jsontree.Value, keyword string, rule, value *jsontree.Value) bool {
	switch keyword {
	case "description", "title", "default", "examples", "format", "$schema", "$comment", "deprecated", "readOnly", "x-fastmcp-wrap-result":
		return true
	case "type":
		return slices.ContainsFunc(TypeNames(node), func(name string) bool {
			return name == value.Kind().String() || name == "integer" && value.IsInteger()
		})
	case "enum":
		return rule.Contains(value)
	case "minimum":
		return value.Kind() != jsontree.Number || rule.Kind() == jsontree.Number && jsontree.CompareNumbers(value, rule) >= 0
	case "maximum":
		return value.Kind() != jsontree.Number || rule.Kind() == jsontree.Number && jsontree.CompareNumbers(value, rule) <= 0
	case "minLength", "maxLength":
		limit, known := rule.Float()
		length := float64(utf8.RuneCountInString(value.Str()))
		return known && (length == limit || length > limit == (keyword == "minLength"))
	case "required":
		return value.Kind() != jsontree.Object || !slices.ContainsFunc(rule.Strings(), func(name string) bool { return value.Get(name) == nil })
	case "properties":
		declared := rule.Lookup()
		for name, member := range value.Members() {
			if sub := declared(name); sub != nil && !plainlyFits(sub, member) {
				return false
			}
		}
		return true
	case "additionalProperties":
		declared := node.Get("properties").Lookup()
		for name, member := range value.Members() {
			if declared(name) == nil && !plainlyFits(rule, member) {
				return false
			}
		}
		return true
	case "items":
		for _, item := range value.Items() {
			if !plainlyFits(rule, item) {
				return false
			}
		}
		return true
	case "anyOf":
		for _, choice := range rule.Items() {
			if plainlyFits(choice, value) {
				return true
			}
		}
	}
	return false
}

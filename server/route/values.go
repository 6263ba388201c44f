package route

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// Enum is a string type that lists its own values, for a list that is too long for a tag or is needed in code too.
type Enum interface {
	Values() []string
}

// OneOf returns the valid value that equals the given one, letter case aside, or an [Invalid] error that lists them.
func OneOf(argument, given string, valid []string) (string, error) {
	for _, value := range valid {
		if strings.EqualFold(value, given) {
			return value, nil
		}
	}
	return "", Invalid("%s: %s is not one of: %s", argument, quote(given), strings.Join(valid, ", "))
}

// quote repeats a caller's text in a message, shortened so that a huge argument cannot make a huge error.
func quote(text string) string {
	return fmt.Sprintf("%.80q", text)
}

// Fraction is an argument that is not negative and may be given as a number (0.25) or as text ("1/4", "17").
type Fraction float64

// Schema implements huma.SchemaProvider.
func (Fraction) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{
		{Type: huma.TypeNumber, Minimum: new(0.0)},
		{
			Type:               huma.TypeString,
			Pattern:            `^[0-9]{1,9}(\.[0-9]{1,9}|/[1-9][0-9]{0,8})?$`,
			PatternDescription: `a number or a fraction such as "1/4"`,
			Examples:           []any{"1/4"},
		},
	}}
}

// UnmarshalJSON reads either form.
func (f *Fraction) UnmarshalJSON(data []byte) error {
	above, below, divided := strings.Cut(strings.Trim(string(data), `"`), "/")
	if !divided {
		below = "1"
	}
	numerator, errAbove := strconv.ParseFloat(above, 64)
	denominator, errBelow := strconv.ParseFloat(below, 64)
	value := numerator / denominator
	if errAbove != nil || errBelow != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return fmt.Errorf("%s is neither a number nor a fraction", quote(string(data)))
	}
	*f = Fraction(value)
	return nil
}

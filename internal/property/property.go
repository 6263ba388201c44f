// Package property runs the project's property tests, on the same cases each time.
package property

import (
	"flag"

	"github.com/onsi/ginkgo/v2"
	"pgregory.net/rapid"
)

// Check tries a property within a spec. The flags -rapid.seed and -rapid.checks choose other and more cases.
func Check(holds func(*rapid.T)) {
	ginkgo.GinkgoHelper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if setting := flag.Lookup(name).Value; setting.String() == flag.Lookup(name).DefValue {
			_ = setting.Set(value) // each is valid
		}
	}
	rapid.Check(ginkgo.GinkgoT(), holds)
}

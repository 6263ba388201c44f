package words

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestWords(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Words")
}

var _ = DescribeTable("Split", func(name string, wanted ...string) { Expect(Split(name)).To(Equal(wanted)) },
	Entry(nil, "getV2ProjectID", "get", "v2", "project", "id"),
	Entry(nil, "X-API-Key", "x", "api", "key"),
	Entry(nil, "**kwargs", "kwargs"),
)

var _ = DescribeTable("In", func(word string, wanted bool) { Expect(In(word, "uuid id idle")).To(Equal(wanted)) },
	Entry(nil, "uuid", true), Entry(nil, "id", true), Entry(nil, "idle", true),
	Entry(nil, "uid", false), Entry(nil, "idl", false), Entry(nil, "id idle", false), Entry(nil, "", false),
)

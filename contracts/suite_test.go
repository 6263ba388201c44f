package contracts_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/audit"
	"github.com/lorekeeper/lorekeeper/audit/contract"
)

func TestContracts(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Contracts")
}

// The built programs.
var lorekeeper, auditor, faulty string

var _ = BeforeSuite(func() {
	folder := GinkgoT().TempDir()
	output, err := exec.Command("go", "build", "-o", folder+string(os.PathSeparator), "../cmd/...", "../fixtures/faulty").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	built := func(name string) string {
		if runtime.GOOS == "windows" {
			name += ".exe"
		}
		return filepath.Join(folder, name)
	}
	lorekeeper, auditor, faulty = built("lorekeeper"), built("lorekeeper-audit"), built("faulty")
})

// load reads a contract while the specs are being made, when Gomega cannot fail yet.
func load(file string) *contract.Contract {
	terms, err := contract.Load(file)
	if err != nil {
		panic(err)
	}
	return terms
}

func connect(terms *contract.Contract) *audit.Session {
	GinkgoHelper()
	session, err := audit.Connect(context.Background(), audit.Options{Command: []string{lorekeeper}, Contract: terms})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { Expect(session.Close().Findings).To(BeEmpty()) })
	return session
}

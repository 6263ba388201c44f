package contracts_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// catalog returns tools of about 1.3 KB each. Every tenth takes the given limit, and the others 100.
func catalog(count, limit int) []byte {
	tools := make([]string, count)
	for i := range tools {
		properties := make([]string, 10)
		for k := range properties {
			properties[k] = fmt.Sprintf(`"field_%d":{"type":"array","items":{"type":"string"},"description":"Keep the things of kind %d whose field has one of these values."}`, k, i)
		}
		most := 100
		if i%10 == 0 {
			most = limit
		}
		tools[i] = fmt.Sprintf(`{"name":"list_%d","description":"List things.","inputSchema":{"type":"object","properties":{%s,"limit":{"type":"integer","maximum":%d}}}}`,
			i, strings.Join(properties, ","), most)
	}
	return []byte(`{"tools":[` + strings.Join(tools, ",") + `]}`)
}

// BenchmarkCommand times the built lorekeeper-audit, from its start to its end.
func BenchmarkCommand(b *testing.B) {
	folder := b.TempDir()
	if output, err := exec.Command("go", "build", "-o", folder+string(os.PathSeparator), "../cmd/...").CombinedOutput(); err != nil {
		b.Fatal(err, string(output))
	}
	measure := func(name string, args ...string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				command := exec.Command(filepath.Join(folder, "lorekeeper-audit"), args...)
				command.Dir = folder
				if output, err := command.CombinedOutput(); err != nil {
					b.Fatal(err, string(output))
				}
			}
		})
	}
	measure("version", "version")
	measure("lorekeeper", "--server", filepath.Join(folder, "lorekeeper"))
	for _, count := range []int{500, 5000} {
		for name, limit := range map[string]int{"old.json": 100, "new.json": 200} {
			if err := os.WriteFile(filepath.Join(folder, name), catalog(count, limit), 0o600); err != nil {
				b.Fatal(err)
			}
		}
		measure(fmt.Sprint("catalog=", count), "--catalog", "old.json")
		measure(fmt.Sprint("snapshot=", count), "snapshot", "--catalog", "old.json", "--out", "snapshot.json")
		measure(fmt.Sprint("diff=", count), "diff", "old.json", "new.json")
	}
}

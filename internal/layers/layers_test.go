package layers_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/serac-go/serac/"

// order is that of docs/architecture.md.
var order = []string{"limits", "observe", "io", "expr", "snapshot", "table", "manifest", "scan", "reader", "catalog", "compact"}

func list(t *testing.T, format, pkg string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{join `+format+` " "}}`, module+pkg).Output()
	if err != nil {
		t.Fatalf("go list %s: %v", pkg, err)
	}
	return strings.Fields(string(out))
}

func TestImportsFlowOneWay(t *testing.T) {
	for i, pkg := range order {
		for _, dep := range list(t, ".Deps", pkg) {
			if name, ours := strings.CutPrefix(dep, module); ours && slices.Contains(order[i+1:], name) {
				t.Errorf("%s depends on %s", pkg, name)
			}
		}
	}
}

func TestTheCommandUsesOnlyExportedAPI(t *testing.T) {
	for _, imported := range list(t, ".Imports", "cmd/serac") {
		if strings.HasPrefix(imported, module) && strings.Contains(imported, "/internal/") {
			t.Errorf("it imports %s", imported)
		}
	}
}

func TestALocalReaderLinksNoCloud(t *testing.T) {
	heavy := []string{"github.com/aws/", "cloud.google.com/", "github.com/Azure/", "github.com/colinmarc/", "github.com/apache/iceberg-go/table"}
	deps := list(t, ".Deps", "examples/trips")
	if !slices.Contains(deps, module+"reader") {
		t.Fatalf("the example does not read: it links %v", deps)
	}
	for _, dep := range deps {
		if slices.ContainsFunc(heavy, func(prefix string) bool { return strings.HasPrefix(dep, prefix) }) {
			t.Errorf("it links %s", dep)
		}
	}
}

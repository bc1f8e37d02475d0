package main

import (
	"go/ast"
	"path"
	"slices"
	"strings"
	"testing"
)

// within reports whether a package is one of some, or below one.
func within(pkg string, some ...string) bool {
	return slices.ContainsFunc(some, func(parent string) bool { return pkg == parent || strings.HasPrefix(pkg, parent+"/") })
}

// layerOf names the part of the layout that a package belongs to.
func layerOf(pkg string) string {
	parts := strings.Split(pkg, "/")
	if within(pkg, "integrations", "daemon") && len(parts) > 1 && pkg != "daemon/data" {
		return path.Join(parts[:2]...)
	}
	return parts[0]
}

// mayImport says whether one package may use another.
func mayImport(from, to string) bool {
	const wiring = "cmd/internal/cli"
	leaves := []string{"configs", "daemon/api", "daemon/local"}
	contracts := []string{"integrations/harness", "integrations/resolve", "integrations/shell"}
	compat := []string{"integrations/compat", wiring + "/compat"}
	switch {
	case within(to, compat...):
		return from == wiring || from == wiring+"/compat" || (within(from, compat[0]) && within(to, compat[0]))
	case to == wiring:
		return from == "cmd/agent-mail"
	case within(from, "cmd") || to == "daemon/plaintext":
		return true
	case strings.HasPrefix(to, "integrations/harness/"):
		return within(to, from) // only main knows a harness
	case layerOf(from) == layerOf(to):
		return true
	case within(to, "daemon/worktree"):
		return within(from, "hooks", "installer") // the daemon stays out of checkouts
	case within(from, leaves...):
		return false
	case within(to, leaves...):
		return true
	case layerOf(from) == "daemon" || from == "daemon/client":
		return within(to, "daemon/internal")
	case within(from, compat[0]) && within(to, "daemon/web", "integrations/mcp"):
		return true
	}
	return within(from, "installer", "hooks", "statusline", "integrations") && slices.Contains(contracts, to)
}

func TestOnlyTheWiringMayImportCompat(t *testing.T) {
	for _, from := range []string{"integrations/mcp/core", "daemon/web", "hooks", "cmd/internal/cli/mail", "cmd/internal/demo"} {
		for _, to := range []string{"integrations/compat/mailbox", "cmd/internal/cli/compat"} {
			if mayImport(from, to) {
				t.Errorf("%s may import %s", from, to)
			}
		}
	}
}

// Tests are left out: they wire parts together, as cmd does.
func TestImportsRunOneWay(t *testing.T) {
	eachSource(t, func(name string, file *ast.File) {
		for _, spec := range file.Imports {
			if pkg, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "agentmail/"); ours && !mayImport(path.Dir(name), pkg) {
				t.Errorf("%s may not import %s", name, pkg)
			}
		}
	})
}

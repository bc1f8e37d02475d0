package main

import (
	"go/ast"
	"path"
	"slices"
	"strings"
	"testing"
)

// layerOf names the part of the layout that a package belongs to.
func layerOf(pkg string) string {
	top, rest, _ := strings.Cut(pkg, "/")
	second, _, _ := strings.Cut(rest, "/")
	switch {
	case top == "daemon" && slices.Contains([]string{"api", "local", "plaintext", "client", "internal", "web"}, second):
		return top + "/" + second
	case top == "integrations" && second != "":
		return "integrations/" + second
	}
	return top
}

// mayImport says whether one layer may use another.
func mayImport(from, to string) bool {
	leaves := []string{"configs", "daemon/api", "daemon/local"}
	switch {
	case from == to || from == "cmd" || to == "daemon/plaintext":
		return true
	case slices.Contains(leaves, from):
		return false
	case slices.Contains(leaves, to):
		return true
	case from == "daemon" || from == "daemon/client":
		return to == "daemon/internal"
	case from == "installer" || from == "hooks" || from == "statusline" || strings.HasPrefix(from, "integrations/"):
		return to == "integrations"
	}
	return false
}

// Tests are left out: they wire parts together, as cmd does.
func TestImportsRunOneWay(t *testing.T) {
	eachSource(t, func(name string, file *ast.File) {
		for _, spec := range file.Imports {
			if pkg, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "agentmail/"); ours && !mayImport(layerOf(path.Dir(name)), layerOf(pkg)) {
				t.Errorf("%s may not import %s", name, pkg)
			}
		}
	})
}

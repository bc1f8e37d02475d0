package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// eachSource visits every Go file of the module but the tests.
func eachSource(t *testing.T, visit func(name string, file *ast.File)) {
	const root = "../.."
	visited := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata" || name == "bin"):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err == nil {
			visited++
			visit(name, file)
		}
		return err
	})
	if err != nil || visited == 0 {
		t.Fatalf("visited %d files: %v", visited, err)
	}
}

func TestEveryPackageSaysWhatItMayImport(t *testing.T) {
	comments := map[string]string{}
	eachSource(t, func(name string, file *ast.File) { comments[path.Dir(name)] += file.Doc.Text() })
	for pkg, comment := range comments {
		if !strings.Contains(comment, "import") {
			t.Errorf("the comment of %s does not say what it may import", pkg)
		}
	}
}

// The rig and the benchmark play the harnesses, and so must know them.
func TestOnlyAHarnessesOwnPackageBranchesOnItsName(t *testing.T) {
	eachSource(t, func(name string, file *ast.File) {
		if dir := path.Dir(name); dir == "cmd/internal/rig" || dir == "cmd/bench" {
			return
		}
		ast.Inspect(file, func(node ast.Node) bool {
			var compared []ast.Expr
			switch node := node.(type) {
			case *ast.BinaryExpr:
				compared = []ast.Expr{node.X, node.Y}
			case *ast.CaseClause:
				compared = node.List
			case *ast.KeyValueExpr:
				compared = []ast.Expr{node.Key}
			}
			for _, expr := range compared {
				if literal, ok := expr.(*ast.BasicLit); ok {
					if text, _ := strconv.Unquote(literal.Value); slices.Contains(harnesses.Names(), text) && path.Dir(name) != "integrations/harness/"+text {
						t.Errorf("%s branches on %q", name, text)
					}
				}
			}
			return true
		})
	})
}

package layering

import (
	"go/ast"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// public returns the files of each package that users can import, with only what they export.
func public(t *testing.T) map[string][]*ast.File {
	packages := map[string][]*ast.File{}
	for name, file := range sources(t) {
		if dir := path.Dir(name); file.Name.Name != "main" && !slices.Contains(strings.Split(dir, "/"), "internal") {
			imports := file.Imports
			ast.FileExports(file)
			file.Imports = imports
			packages[dir] = append(packages[dir], file)
		}
	}
	return packages
}

// An export is a function, a method, or a type, constant or variable.
type export struct {
	name       string
	documented bool
	signature  ast.Node
}

func exportsOf(file *ast.File) (exports []export) {
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv == nil || ast.IsExported(receiver(decl)) {
				exports = append(exports, export{decl.Name.Name, decl.Doc != nil, decl.Type})
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					exports = append(exports, export{spec.Name.Name, decl.Doc != nil || spec.Doc != nil, spec.Type})
				case *ast.ValueSpec:
					exports = append(exports, export{spec.Names[0].Name, decl.Doc != nil || spec.Doc != nil, spec})
				}
			}
		}
	}
	return exports
}

func receiver(method *ast.FuncDecl) (name string) {
	ast.Inspect(method.Recv.List[0].Type, func(node ast.Node) bool {
		if id, ok := node.(*ast.Ident); ok && name == "" {
			name = id.Name
		}
		return true
	})
	return name
}

func TestPublicPackagesHaveDocsAndExamples(t *testing.T) {
	var exporting []string
	for dir, files := range public(t) {
		assert.True(t, slices.ContainsFunc(files, func(file *ast.File) bool { return file.Doc != nil }), "%s has no doc", dir)
		for _, file := range files {
			for _, e := range exportsOf(file) {
				assert.True(t, e.documented, "%s.%s has no doc", dir, e.name)
				exporting = append(exporting, dir)
			}
		}
	}
	exporting = slices.Compact(slices.Sorted(slices.Values(exporting)))
	require.Equal(t, []string{
		"kubeletsim", "props", "props/rehearsal", "reactors", "runners", "runners/drain", "runners/podexec", "scheduler", "sim", "sim/crdvalidation",
	}, exporting)
	for _, dir := range exporting {
		tests, err := filepath.Glob("../../" + dir + "/*_test.go")
		require.NoError(t, err)
		assert.True(t, slices.ContainsFunc(tests, func(name string) bool {
			text, err := os.ReadFile(name)
			require.NoError(t, err)
			return regexp.MustCompile(`(?ms)^func Example.*// Output:`).Match(text)
		}), "%s has no example that runs", dir)
	}
}

// A user cannot name an internal type, and a release does not hold it still.
func TestFewExportsMentionInternalTypes(t *testing.T) {
	mentions := map[string]bool{}
	for dir, files := range public(t) {
		for _, file := range files {
			for _, e := range exportsOf(file) {
				ast.Inspect(e.signature, func(node ast.Node) bool {
					if selector, ok := node.(*ast.SelectorExpr); ok && slices.ContainsFunc(imports(file), func(imported string) bool {
						pkg, ok := selector.X.(*ast.Ident)
						return ok && strings.Contains(imported, "/internal/") && path.Base(imported) == pkg.Name
					}) {
						mentions[dir+"."+e.name] = true
					}
					return true
				})
			}
		}
	}
	require.ElementsMatch(t, []string{
		"kubeletsim.Start", "reactors.Start", "scheduler.Start", // for package sim
		"reactors.Handle", "sim.Invariant", "sim.CRDValidator", // made of a struct that exports no field
	}, slices.Collect(maps.Keys(mentions)))
}

func TestTheModuleForcesNothingOnItsUsers(t *testing.T) {
	text, err := os.ReadFile("../../go.mod")
	require.NoError(t, err)
	require.NotRegexp(t, `(?m)^(replace|exclude|toolchain)\b`, string(text))
	releases := regexp.MustCompile(`k8s\.io/(?:api[a-z]*|apiextensions-apiserver|client-go|component-[a-z]+) (\S+)`).FindAllStringSubmatch(string(text), -1)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		assert.Equal(t, "v0.35.0", release[1], release[0])
	}
}

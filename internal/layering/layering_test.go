// Package layering tests the rules that docs/architecture.md sets for the source.
package layering

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/fakecluster/fakecluster/"

// sources parses the module's files, tests apart, by their path from its root.
func sources(t *testing.T) map[string]*ast.File {
	root, files := os.DirFS("../.."), map[string]*ast.File{}
	require.NoError(t, fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") && !strings.HasPrefix(path, "examples/") {
			files[path], err = parser.ParseFile(token.NewFileSet(), "../../"+path, nil, parser.SkipObjectResolution|parser.ParseComments)
		}
		return err
	}))
	require.Contains(t, files, "scheduler/scheduler.go")
	return files
}

func imports(file *ast.File) (paths []string) {
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		paths = append(paths, path)
	}
	return paths
}

func folder(path string) string {
	top, _, _ := strings.Cut(path, "/")
	return top
}

func TestFoldersImportOnlyWhatTheyMay(t *testing.T) {
	allowed := map[string][]string{
		"reactors": {"internal"}, "scheduler": {"internal"}, "kubeletsim": {"internal"},
		"sim": {"reactors", "scheduler", "kubeletsim", "internal"}, "cmd": {"sim", "runners", "props"},
		"props": {"sim", "runners", "reactors", "scheduler", "kubeletsim", "internal"},
	}
	for path, file := range sources(t) {
		for _, imported := range imports(file) {
			if inner, ours := strings.CutPrefix(imported, module); ours && folder(inner) != folder(path) {
				require.Contains(t, allowed[folder(path)], folder(inner), path)
			}
			require.NotRegexp(t, `^k8s\.io/(kubernetes|kubectl)\b|controller-runtime`, imported, path)
		}
	}
}

// Only the files that join the engine to real or bubble time, and to readers of watches, are exempt.
func TestTheCoreHasNoWallClockRandomnessOrGoroutines(t *testing.T) {
	exempt := []string{
		"internal/bubble/", "internal/replay/", "internal/engine/engine.go", "internal/engine/timeline.go",
		"reactors/internal/caller/caller.go", "reactors/internal/apiserver/watcher.go",
	}
	banned := []string{
		"time.Now", "time.Since", "time.Until", "time.Sleep", "time.After", "time.AfterFunc", "time.NewTimer", "time.NewTicker", "time.Tick",
		"metav1.Now", "metav1.NowMicro", "uuid.NewUUID", "utilrand.String", "utilrand.Intn", "wait.Jitter",
	}
	for path, file := range sources(t) {
		if !slices.Contains([]string{"internal", "reactors", "scheduler", "kubeletsim"}, folder(path)) ||
			slices.ContainsFunc(exempt, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
			continue
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.GoStmt:
				t.Errorf("%s starts a goroutine", path)
			case *ast.SelectorExpr:
				pkg, ok := node.X.(*ast.Ident)
				if ok && (slices.Contains(banned, pkg.Name+"."+node.Sel.Name) || pkg.Name == "rand" && !strings.HasSuffix(node.Sel.Name, "PCG")) {
					t.Errorf("%s uses %s.%s", path, pkg.Name, node.Sel.Name)
				}
			}
			return true
		})
	}
}

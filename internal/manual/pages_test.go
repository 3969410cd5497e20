package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var root = os.DirFS("../..")

func read(t *testing.T, name string) string {
	text, err := fs.ReadFile(root, name)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func pages(t *testing.T) []string {
	names, err := fs.Glob(root, "docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	return append(names, "README.md")
}

// matches returns the submatches of each match.
func matches(pattern, text string) (found [][]string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1:])
	}
	return found
}

func TestEveryBlockOfGoIsPartOfATest(t *testing.T) {
	unindented := func(code string) string { return "\n" + regexp.MustCompile(`(?m)^\t+`).ReplaceAllString(code, "") }
	var tests []string
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if (name == "bin" || name == ".git") && entry.IsDir() {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, "_test.go") {
			tests = append(tests, unindented(read(t, name)))
		}
		return err
	}))
	blocks := 0
	for _, page := range pages(t) {
		for _, block := range matches("(?ms)^```go\n(.*?)^```", read(t, page)) {
			blocks++
			code := unindented(block[0])
			assert.True(t, slices.ContainsFunc(tests, func(test string) bool { return strings.Contains(test, code) }), "no test has these lines of %s:\n%s", page, block[0])
		}
	}
	require.NotZero(t, blocks)
}

func TestLinksLeadSomewhere(t *testing.T) {
	anchors := func(page string) (names []string) {
		for _, heading := range matches(`(?m)^#+ (.*)`, read(t, page)) {
			names = append(names, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[0]), ""), " ", "-"))
		}
		return names
	}
	for _, page := range pages(t) {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(read(t, page), "")
		for _, link := range matches(`\]\(([^):#]*)(?:#([^)]*))?\)`, prose) {
			target := page
			if link[0] != "" {
				target = path.Join(path.Dir(page), link[0])
			}
			if _, err := fs.Stat(root, target); assert.NoError(t, err, page) && link[1] != "" {
				assert.Contains(t, anchors(target), link[1], "%s links to %s", page, target)
			}
		}
		if page != "README.md" {
			assert.True(t, strings.Contains(read(t, "README.md"), "("+page+")"), "the README does not list %s", page)
		}
	}
}

// declared returns a package's top-level names and methods.
func declared(t *testing.T, dir string) (names []string) {
	files, err := fs.Glob(root, dir+"/*.go")
	require.NoError(t, err)
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.SkipObjectResolution)
		require.NoError(t, err)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				names = append(names, node.Name.Name)
				return false
			case *ast.TypeSpec:
				names = append(names, node.Name.Name)
			case *ast.ValueSpec:
				for _, id := range node.Names {
					names = append(names, id.Name)
				}
			}
			return true
		})
	}
	return names
}

func TestNamesAndTargetsExist(t *testing.T) {
	names := map[string][]string{}
	for _, dir := range []string{"sim", "sim/crdvalidation", "reactors", "scheduler", "kubeletsim", "runners", "runners/drain", "runners/podexec", "props", "props/rehearsal"} {
		names[path.Base(dir)] = declared(t, dir)
	}
	names["c"] = slices.Concat(names["sim"], names["reactors"]) // a Cluster, or a controller's Client
	names["drain"] = append(names["drain"], "Helper")           // kubectl's
	targets := slices.Concat(matches(`(?m)^([a-z-]+):`, read(t, "Makefile"))...)
	for _, page := range pages(t) {
		for _, use := range matches(`\b([a-z]+)\.([A-Z]\w*)`, read(t, page)) {
			if known, ours := names[use[0]]; ours {
				assert.True(t, slices.Contains(known, use[1]), "%s names %s.%s", page, use[0], use[1])
			}
		}
		for _, target := range matches("(?m)(?:^|`)make ([a-z-]+)", read(t, page)) {
			assert.Contains(t, targets, target[0], page)
		}
	}
}

// Exposed prints the types of internal packages that users can reach from the public packages of the
// module in the working directory, as through an alias or a field. It writes them as apidiff does.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
)

func goList(args ...string) []string {
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		log.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func internal(path string) bool { return strings.Contains(path+"/", "/internal/") }

func main() {
	exports := map[string]string{}
	for _, line := range goList("-export", "-f", "{{.ImportPath}} {{.Export}}", "./...") {
		path, file, _ := strings.Cut(line, " ")
		exports[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	w := walker{goList("-m")[0], map[types.Type]bool{}}
	for path, file := range exports {
		if internal(path) || file == "" {
			continue
		}
		pkg, err := packages.Import(path)
		if err != nil {
			log.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if name != "Start" { // a component's constructor, which only package sim can call
				w.object(pkg.Scope().Lookup(name))
			}
		}
	}
}

type walker struct {
	module string
	seen   map[types.Type]bool
}

func (w walker) object(obj types.Object) {
	if v, ok := obj.(*types.Var); obj.Exported() || ok && v.Embedded() {
		w.walk(obj.Type())
	}
}

func (w walker) walk(t types.Type) {
	if w.seen[t] {
		return
	}
	w.seen[t] = true
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		w.named(t)
	case *types.Struct:
		for field := range t.Fields() {
			w.object(field)
		}
	case *types.Interface:
		for method := range t.Methods() {
			w.object(method)
		}
	case *types.Signature:
		w.walk(t.Params())
		w.walk(t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			w.walk(v.Type())
		}
	case *types.Map:
		w.walk(t.Key())
		w.walk(t.Elem())
	case interface{ Elem() types.Type }:
		w.walk(t.Elem())
	}
}

func (w walker) named(t *types.Named) {
	for argument := range t.TypeArgs().Types() {
		w.walk(argument)
	}
	if t.Obj().Pkg() == nil {
		return
	}
	path, ours := strings.CutPrefix(t.Obj().Pkg().Path(), w.module+"/")
	if !ours {
		return
	}
	if internal("/" + path) {
		fmt.Printf("./%s.%s\n", path, t.Obj().Name())
	}
	w.walk(t.Origin().Underlying())
	for method := range t.Origin().Methods() {
		w.object(method)
	}
}

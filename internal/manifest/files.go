package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	renderChart         = "load the output of helm template"
	renderKustomization = "load the output of kubectl kustomize"
)

// ReadPath adds the objects of a file, of standard input for "-", or of the manifests in a folder and below it.
func (c *Contents) ReadPath(path string) error {
	if path == "-" {
		return c.Read("stdin", os.Stdin)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return c.readFile(path)
	}
	if isChart(path) {
		return fmt.Errorf("%s: the folder is a Helm chart: %s", path, renderChart)
	}
	documents, notes := len(c.Documents), len(c.Notes)
	switch err := c.readFolder(path); {
	case err != nil || len(c.Documents) > documents:
		return err
	case len(c.Notes) > notes:
		return fmt.Errorf("%s: the folder has no objects to load: %s: %s", path, c.Notes[notes].Object, c.Notes[notes].Message)
	}
	return fmt.Errorf("%s: the folder has no .yaml, .yml or .json file with an object in it", path)
}

func (c *Contents) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil && info.Size() > maxBytes {
		return errors.Join(fmt.Errorf("%s: %w", path, errTooLarge), file.Close())
	}
	return errors.Join(c.Read(path, file), file.Close())
}

// readFolder goes in order of name. It follows links to files but not to folders, which could form a loop.
func (c *Contents) readFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	for i := 0; err == nil && i < len(entries); i++ {
		name := entries[i].Name()
		switch path := filepath.Join(folder, name); {
		case strings.HasPrefix(name, "."):
		case !entries[i].IsDir():
			err = c.readIfManifest(path)
		case isChart(path):
			c.skip(path, "it is a Helm chart: "+renderChart)
		case slices.ContainsFunc(kustomizations(), func(name string) bool { return exists(path, name) }):
			c.skip(path, "it has a kustomization: "+renderKustomization)
		default:
			err = c.readFolder(path)
		}
	}
	return err
}

func (c *Contents) readIfManifest(path string) error {
	if slices.Contains(kustomizations(), filepath.Base(path)) {
		c.skip(path, "it is not applied to the files beside it: "+renderKustomization)
		return nil
	}
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
		return nil
	}
	before := len(c.Documents)
	err := c.readFile(path)
	if isForeign(err) && len(c.Documents) == before {
		c.skip(path, "it holds no Kubernetes objects")
		return nil
	}
	return err
}

func (c *Contents) skip(what, why string) {
	c.Notes = append(c.Notes, Note{Object: what, Message: "is skipped, since " + why})
}

func kustomizations() []string {
	return []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
}

func isChart(folder string) bool { return exists(folder, "Chart.yaml") && exists(folder, "templates") }

func exists(folder, name string) bool {
	_, err := os.Stat(filepath.Join(folder, name))
	return err == nil
}

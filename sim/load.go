package sim

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/manifest"
)

// A LoadOption configures Load and LoadFiles.
type LoadOption struct{ apply func(*loadConfig) }

type loadConfig struct{ namespace string }

// DefaultNamespace names the namespace of objects that do not give one, as kubectl's -n does.
func DefaultNamespace(name string) LoadOption {
	return LoadOption{func(c *loadConfig) { c.namespace = name }}
}

// Load reads manifests or a dump: YAML or JSON, with several documents or lists,
// in any order. It loads all or nothing, and an error gives the line of the document.
//
// Objects are stored as by [Cluster.Add], except that one that exists is replaced.
// Those of a dump, which have UIDs, thus become fixtures; their timestamps move so
// that the latest of them is now. Unknown fields, and custom kinds that nothing
// defines, are skipped with a warning.
func (c *Cluster) Load(r io.Reader, opts ...LoadOption) error {
	if r == nil {
		return errors.New("sim: Load: the reader is nil")
	}
	name := "manifest"
	if file, ok := r.(*os.File); ok && file != nil {
		name = file.Name()
	}
	var contents manifest.Contents
	if err := contents.Read(name, r); err != nil {
		return err
	}
	return c.load(&contents, opts)
}

// LoadFiles is [Cluster.Load] for files, taken together. A folder stands for
// the .yaml, .yml and .json files directly in it.
func (c *Cluster) LoadFiles(paths []string, opts ...LoadOption) error {
	paths, err := manifest.Files(paths)
	if err != nil {
		return err
	}
	var contents manifest.Contents
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(contents.Read(path, file), file.Close()); err != nil {
			return err
		}
	}
	return c.load(&contents, opts)
}

func (c *Cluster) load(contents *manifest.Contents, opts []LoadOption) error {
	config := loadConfig{namespace: metav1.NamespaceDefault}
	for _, opt := range opts {
		if opt.apply == nil {
			return errors.New("sim: a LoadOption is empty: make one with a function such as sim.DefaultNamespace")
		}
		opt.apply(&config)
	}
	if len(contents.Documents)+len(contents.Notes) == 0 {
		return errors.New("there are no objects to load")
	}
	dateDump(contents.Documents)
	slices.SortStableFunc(contents.Documents, func(a, b manifest.Document) int { return byDependency(a.Object, b.Object) })
	objects := make([]kinds.Object, len(contents.Documents))
	for i, doc := range contents.Documents {
		objects[i] = doc.Object
	}
	if err := c.engine.PutAll(objects, func(i int, obj kinds.Object) error {
		if _, err := c.engine.Kinds.Bind(obj); err != nil {
			kind := obj.GetObjectKind().GroupVersionKind().Kind
			contents.Notes = append(contents.Notes, manifest.Note{Object: kind + " " + obj.GetName(), Message: err.Error() + ": it is skipped"})
			return nil
		}
		if err := c.put(obj, config.namespace, true); err != nil {
			return fmt.Errorf("%s: %w", contents.Documents[i].Place, err)
		}
		return nil
	}); err != nil {
		return err
	}
	return c.engine.Do(func() error {
		for _, note := range contents.Notes {
			c.engine.Warn(engine.Warning(note))
		}
		return nil
	})
}

// dateDump takes the latest timestamp of a dump for the moment at which it was made.
func dateDump(documents []manifest.Document) {
	var dumped []kinds.Object
	var latest time.Time
	for _, doc := range documents {
		if obj := doc.Object; describesState(obj) && obj.GetAnnotations()[kinds.AsOfAnnotation] == "" {
			dumped = append(dumped, obj)
			kinds.EachTime(obj, func(t *metav1.Time) {
				if t != obj.GetDeletionTimestamp() && t.After(latest) { // a deletion's is in the future
					latest = t.Time
				}
			})
		}
	}
	for i := 0; i < len(dumped) && !latest.IsZero(); i++ {
		dumped[i].SetAnnotations(labels.Merge(dumped[i].GetAnnotations(), labels.Set{kinds.AsOfAnnotation: latest.Format(time.RFC3339)}))
	}
}

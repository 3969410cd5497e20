package sim

import (
	"cmp"
	"errors"
	"io"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A LoadOption configures Load, LoadFiles and LoadManifests.
type LoadOption struct{ apply func(*loadConfig) }

type loadConfig struct {
	namespace  string
	assume     *bool // nil to assume only for a dump
	disposable bool  // nobody else has the objects, so they need not be copied
}

// DefaultNamespace names the namespace of objects that do not give one, as kubectl's -n does.
func DefaultNamespace(name string) LoadOption {
	return LoadOption{func(c *loadConfig) { c.namespace = cmp.Or(name, metav1.NamespaceDefault) }}
}

// AssumeMissing says whether to assume that the namespaces, service accounts, ConfigMaps and Secrets
// that the objects need, and that are missing, exist. For a dump that goes also for the priority classes,
// claims, volumes, storage classes and ReplicaSets that it shows to have existed. One warning lists them
// all. They are stored with the annotation fakecluster/assumed, and yield to the real thing.
//
// The default is to assume if any of the objects has a UID, as those of a dump do.
func AssumeMissing(assume bool) LoadOption {
	return LoadOption{func(c *loadConfig) { c.assume = &assume }}
}

// Load reads manifests, a dump or a snapshot: YAML or JSON, with several documents or lists,
// in any order. It loads all or nothing, and an error gives the file, the line and the field.
//
// Objects are stored as by [Cluster.Add], except that one that exists is replaced.
// Those of a dump, which have UIDs, thus become fixtures; their timestamps move so
// that the moment of the dump is now. Unknown fields, and custom kinds that nothing
// defines, are skipped with a warning. See also [AssumeMissing].
func (c *Cluster) Load(r io.Reader, opts ...LoadOption) error {
	name := "manifest"
	if file, ok := r.(*os.File); ok && file != nil {
		name = file.Name()
	}
	var m Manifests
	if err := m.Read(name, r); err != nil {
		return err
	}
	return c.load(&m, true, opts)
}

// LoadFiles is [Cluster.Load] for files, taken together. "-" stands for standard input, and a folder for
// the .yaml, .yml and .json files in it and below it, except those that are hidden or hold no objects.
func (c *Cluster) LoadFiles(paths []string, opts ...LoadOption) error {
	var m Manifests
	if err := m.ReadFiles(paths...); err != nil {
		return err
	}
	return c.load(&m, true, opts)
}

// LoadManifests is [Cluster.Load] for what has been read already. It leaves m unchanged, for other clusters to load.
func (c *Cluster) LoadManifests(m *Manifests, opts ...LoadOption) error {
	return c.load(m, false, opts)
}

func (c *Cluster) load(m *Manifests, disposable bool, opts []LoadOption) error {
	config := loadConfig{namespace: metav1.NamespaceDefault, disposable: disposable}
	for _, opt := range opts {
		if opt.apply == nil {
			return errors.New("sim: a LoadOption is empty: make one with a function such as sim.DefaultNamespace")
		}
		opt.apply(&config)
	}
	if m == nil || len(m.contents.Documents)+len(m.contents.Notes) == 0 {
		return errors.New("there are no objects to load")
	}
	return c.engine.Do(newLoader(c, m, config).run)
}

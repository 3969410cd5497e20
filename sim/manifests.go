package sim

import (
	"errors"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/dump"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/manifest"
)

// Manifests are objects that have been read once, from any number of files and readers, for
// [Cluster.LoadManifests]. The zero value is empty and ready to use. A read that fails adds nothing.
// Once reading is over they are safe for concurrent use.
type Manifests struct {
	contents manifest.Contents
	latest   time.Time // of the timestamps that a load shifts
}

// Read adds what [Cluster.Load] would read from r. Messages call it name.
func (m *Manifests) Read(name string, r io.Reader) error {
	if r == nil {
		return errors.New("sim: the reader of manifests is nil")
	}
	var read manifest.Contents
	if err := read.Read(name, r); err != nil {
		return err
	}
	m.add(&read)
	return nil
}

// ReadFiles adds what [Cluster.LoadFiles] would read.
func (m *Manifests) ReadFiles(paths ...string) error {
	var read manifest.Contents
	var empty []manifest.Note
	for _, path := range paths {
		before := len(read.Documents) + len(read.Notes)
		if err := read.ReadPath(path); err != nil {
			return err
		}
		if path == "-" {
			path = "stdin"
		}
		if len(read.Documents)+len(read.Notes) == before {
			empty = append(empty, manifest.Note{Object: path, Message: "has no objects: did the command that writes it fail?"})
		}
	}
	if len(read.Documents) > 0 { // or else loading fails
		read.Notes = append(read.Notes, empty...)
	}
	m.add(&read)
	return nil
}

func (m *Manifests) add(read *manifest.Contents) {
	m.contents.Append(read)
	times := []time.Time{m.latest, read.TakenAt}
	for _, doc := range read.Documents {
		if undated(doc.Object) {
			times = append(times, dump.Latest(doc.Object))
		}
	}
	m.latest = slices.MaxFunc(times, time.Time.Compare).UTC()
}

// undated reports whether obj describes a state, and does not say of when.
func undated(obj kinds.Object) bool {
	return describesState(obj) && obj.GetAnnotations()[kinds.AsOfAnnotation] == ""
}

// HasNodes reports whether there is a Node among the objects.
func (m *Manifests) HasNodes() bool {
	return slices.ContainsFunc(m.contents.Documents, func(doc manifest.Document) bool {
		_, isNode := doc.Object.(*corev1.Node)
		return isNode
	})
}

// TakenAt returns the moment that a dump shows: when its snapshot was taken, or else its latest timestamp.
// It is zero if there is no dump. A cluster [WithStartTime] at that moment shifts no timestamp, and runs
// CronJobs when the real one would.
func (m *Manifests) TakenAt() time.Time { return m.latest }

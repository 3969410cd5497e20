package sim

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/dump"
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/manifest"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A loader is one load into one cluster.
type loader struct {
	*Cluster
	documents []manifest.Document // copies, in the order in which they are stored
	notes     []manifest.Note
	asOf      time.Time
	assume    bool
	snapshot  bool
	gaps      *dump.Gaps
	pods      []store.Key // of the dump
	lost      []string    // the dump's nodes whose kubelets were silent
}

func newLoader(c *Cluster, m *Manifests, config loadConfig) *loader {
	l := &loader{Cluster: c, notes: slices.Clone(m.contents.Notes), asOf: m.latest, snapshot: !m.contents.TakenAt.IsZero()}
	type identity struct {
		schema.GroupKind
		store.Key
		dumped bool
	}
	seen := map[identity]int{}
	ids := make([]identity, 0, len(m.contents.Documents))
	for _, doc := range m.contents.Documents {
		if !config.disposable {
			doc.Object = doc.Object.DeepCopyObject().(kinds.Object)
		}
		kind, namespace := doc.Object.GetObjectKind().GroupVersionKind().GroupKind(), cmp.Or(doc.Object.GetNamespace(), config.namespace)
		if resource := kinds.ForObject(doc.Object); resource != nil {
			if kind = resource.GroupKind(); !resource.Namespaced {
				namespace = ""
			}
		}
		doc.Object.SetNamespace(namespace)
		id := identity{kind, store.KeyOf(doc.Object), dump.Has(doc.Object)}
		if i, repeated := seen[id]; repeated && id.Name != "" {
			l.supersede(i, doc, kind.Kind+" "+id.Key.String())
			continue
		}
		seen[id], ids, l.documents = len(ids), append(ids, id), append(l.documents, doc)
		l.assume = l.assume || id.dumped
	}
	l.assume = ptr.Deref(config.assume, l.assume)
	var first, changes []manifest.Document // a manifest of a dumped object is a change to it
	for i, id := range ids {
		if _, dumped := seen[identity{id.GroupKind, id.Key, true}]; dumped && !id.dumped {
			changes = append(changes, l.documents[i])
		} else {
			first = append(first, l.documents[i])
		}
	}
	slices.SortStableFunc(first, func(a, b manifest.Document) int { return byDependency(a.Object, b.Object) })
	l.documents = append(first, changes...)
	return l
}

// supersede puts doc in the place of an earlier document of the same object.
func (l *loader) supersede(i int, doc manifest.Document, name string) {
	if earlier := l.documents[i]; !dump.Has(doc.Object) && !reflect.DeepEqual(earlier.Object, doc.Object) {
		l.notes = append(l.notes, manifest.Note{Object: name, Message: fmt.Sprintf("is given twice: %s takes the place of %s", doc.Place.Of(""), earlier.Place.Of(""))})
	}
	l.documents[i] = doc
}

// run needs the engine's lock.
func (l *loader) run() error {
	objects := make([]kinds.Object, len(l.documents))
	for i, doc := range l.documents {
		objects[i] = doc.Object
	}
	l.engine.AvoidUIDs(objects...)
	var standIns []kinds.Object
	l.gaps, standIns = dump.Find(l.engine.Store, objects, l.assume)
	for _, obj := range slices.Concat(objects, standIns) { // a table must be asked for before a batch
		if resource := kinds.ForObject(obj); resource != nil {
			l.engine.Store.Table(resource)
		}
	}
	if err := l.engine.Store.Atomically(func() error { return l.putAll(standIns) }); err != nil {
		return err
	}
	if assumptions := l.gaps.Assumptions(); assumptions != "" {
		l.engine.Warn(engine.Warning{Message: assumptions})
	}
	if l.snapshot || dump.DecidesDefaultClass(objects) {
		l.plane.RetireDefaultClass()
	}
	dump.Revive(l.engine, l.pods)
	for _, note := range l.notes {
		l.engine.Warn(engine.Warning(note))
	}
	for i := 0; l.kubelets != nil && i < len(l.lost); i++ {
		if err := l.kubelets.StopKubelet(l.lost[i]); err != nil {
			return err
		}
	}
	return nil
}

// putAll puts the stand-ins after the namespaces that were given, and before whatever needs them.
func (l *loader) putAll(standIns []kinds.Object) error {
	for _, doc := range l.documents {
		for ; len(standIns) > 0 && byDependency(doc.Object, &corev1.Namespace{}) > 0; standIns = standIns[1:] {
			if err := l.putStandIn(standIns[0]); err != nil {
				return err
			}
		}
		if err := l.putDocument(doc); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) date(obj kinds.Object) {
	if undated(obj) && !l.asOf.IsZero() {
		obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{kinds.AsOfAnnotation: l.asOf.Format(time.RFC3339)}))
	}
}

func (l *loader) putStandIn(obj kinds.Object) error {
	if err := l.ensureNamespace(obj.GetNamespace()); err != nil {
		return nil // the object that needs it fails for the same reason, and has a place to name
	}
	l.date(obj)
	return l.engine.Store.AsDump(func() error { return l.engine.API.AddFixture(user, obj) })
}

func (l *loader) ensureNamespace(name string) error {
	if name == "" || l.engine.Store.HasFixtures(name) && !l.assume {
		return nil
	}
	switch standIn := l.gaps.Namespace(name); {
	case standIn == nil:
		return nil
	case !l.assume:
		return apierrors.NewNotFound(corev1.Resource("namespaces"), name)
	case len(validation.IsDNS1123Label(name)) > 0:
		return fmt.Errorf("%q: %s", name, strings.Join(validation.IsDNS1123Label(name), "; "))
	default:
		return l.putStandIn(standIn)
	}
}

func (l *loader) putDocument(doc manifest.Document) error {
	obj := doc.Object
	resource, err := l.engine.Kinds.Bind(obj)
	if err != nil {
		kind := obj.GetObjectKind().GroupVersionKind().Kind
		l.notes = append(l.notes, manifest.Note{Object: kind + " " + obj.GetName(), Message: err.Error() + ": it is skipped"})
		return nil
	}
	// A fixture that was written by hand needs no namespace.
	if resource.Namespaced && (l.assume || dump.Has(obj) || !describesState(obj)) {
		if err := l.ensureNamespace(obj.GetNamespace()); err != nil {
			return doc.Place.Errorf("metadata.namespace", "%s: metadata.namespace: %w", resource.Describe(obj.GetNamespace(), obj.GetName()), err)
		}
	}
	l.date(obj)
	put := func() error { return l.put(obj, obj.GetNamespace(), true) }
	if dump.Has(obj) {
		l.noteDumped(obj)
		err = l.engine.Store.AsDump(put)
	} else {
		err = put()
	}
	if err != nil {
		return doc.Place.Errorf(fieldOf(err), "%w", err)
	}
	return nil
}

func (l *loader) noteDumped(obj kinds.Object) {
	switch obj := obj.(type) {
	case *corev1.Pod:
		l.pods = append(l.pods, store.KeyOf(obj))
	case *corev1.Node:
		if obj.Name != "" && nodestate.Condition(obj, corev1.NodeReady) == corev1.ConditionUnknown {
			l.lost = append(l.lost, obj.Name)
		}
	}
}

// fieldOf returns the first field that an API error names, or "".
func fieldOf(err error) string {
	var status *apierrors.StatusError
	if errors.As(err, &status) && status.ErrStatus.Details != nil && len(status.ErrStatus.Details.Causes) > 0 {
		return status.ErrStatus.Details.Causes[0].Field
	}
	return ""
}

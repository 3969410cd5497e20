// Package revision keeps the ControllerRevisions of StatefulSets and DaemonSets.
package revision

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

// maxPrefix leaves room in a revision's name for its hash.
const maxPrefix = 223

// A Kind says how one kind of workload keeps its revisions.
type Kind[T kinds.Object] struct {
	HashLabel  string
	Template   func(T) *corev1.PodTemplateSpec
	Collisions func(T) *int32
	// ForeignHash returns the hash that another cluster gave a fixture's template, or "".
	ForeignHash func(fixture T) string
	// Disturbed hears of the workloads whose revisions somebody else has changed.
	Disturbed func(store.Key)
}

// A Keeper keeps the revisions of the workloads of one kind.
type Keeper[T kinds.Object] struct {
	kind       Kind[T]
	controller *workload.Controller
	revisions  store.View[*appsv1.ControllerRevision]
	// arrivals has the fixtures that are yet to be synced, as they came: a change
	// meanwhile must not hide which template their pods were made from.
	arrivals map[store.Key]T
}

// NewKeeper returns a Keeper that writes through c, which acts as actor.
func NewKeeper[T kinds.Object](c *workload.Controller, actor string, kind Kind[T]) *Keeper[T] {
	k := &Keeper[T]{kind: kind, controller: c, revisions: store.ViewOf[*appsv1.ControllerRevision](c.Engine.Store), arrivals: map[store.Key]T{}}
	store.ViewOf[T](c.Engine.Store).Subscribe(func(change store.Change) {
		if change.New == nil {
			delete(k.arrivals, store.KeyOf(change.Old))
		} else if change.Old == nil && change.Entry.Fixture {
			k.arrivals[store.KeyOf(change.New)] = change.New.(T)
		}
	})
	k.revisions.Subscribe(func(change store.Change) {
		for _, r := range [...]kinds.Object{change.Old, change.New} {
			if r == nil || change.Cause.Actor == actor {
				continue
			}
			if key, ok := workload.ControllerKey(r, kinds.For[T]().Kind); ok {
				kind.Disturbed(key)
			} else if workload.Adoptable(r) {
				for _, key := range c.Selectors.Selecting(r.GetNamespace(), r.GetLabels()) {
					kind.Disturbed(key)
				}
			}
		}
	})
	return k
}

// A History is the revisions of one workload.
type History struct {
	// Revisions are in order, the oldest first.
	Revisions []*appsv1.ControllerRevision
	// Collisions belongs in the workload's status.
	Collisions *int32
}

// Newest returns the revision of the present template.
func (h *History) Newest() *appsv1.ControllerRevision { return h.Revisions[len(h.Revisions)-1] }

// Original returns the revision of the template that the workload began with, or nil.
// A fixture pod that names no revision is taken to be of that one.
func (h *History) Original() *appsv1.ControllerRevision {
	if len(h.Revisions) == 0 || h.Revisions[0].Revision > 1 {
		return nil
	}
	return h.Revisions[0]
}

// Claim adopts and releases revisions, and returns those that the owner then has.
func (k *Keeper[T]) Claim(owner T, selector labels.Selector) *History {
	revisions := workload.Claim(k.controller.Client, k.revisions, owner, selector)
	slices.SortFunc(revisions, func(a, b *appsv1.ControllerRevision) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return &History{Revisions: revisions, Collisions: k.kind.Collisions(owner)}
}

// Record makes the owner's template the newest revision in h, renumbering an old one if it can.
func (k *Keeper[T]) Record(owner T, h *History) error {
	if fixture, ok := k.arrivals[store.KeyOf(owner)]; ok {
		fixture = defaults.Copy(fixture)
		if err := k.record(fixture, h, k.kind.ForeignHash(fixture)); err != nil && !apierrors.IsInvalid(err) {
			return err
		}
		delete(k.arrivals, store.KeyOf(owner))
	}
	return k.record(owner, h, "")
}

// record names a new revision after foreignHash, if there is one and that name is free.
func (k *Keeper[T]) record(owner T, h *History, foreignHash string) error {
	template, number := k.kind.Template(owner), int64(1)
	data := encode(template)
	if len(h.Revisions) > 0 {
		number = h.Newest().Revision + 1
	}
	for i, r := range slices.Backward(h.Revisions) {
		if !holds(r, template, data) {
			continue
		}
		if r == h.Newest() {
			return nil
		}
		r = r.DeepCopy()
		r.Revision = number
		if err := k.controller.Client.Update(r); err != nil {
			return err
		}
		h.Revisions = append(slices.Delete(h.Revisions, i, i+1), r)
		return nil
	}
	for ; ; foreignHash = "" {
		hash := cmp.Or(foreignHash, workload.Hash(template, nilIfZero(h.Collisions)))
		key := store.Key{Namespace: owner.GetNamespace(), Name: prefix(owner) + hash}
		r := k.revisions.Get(key)
		if r == nil {
			r = &appsv1.ControllerRevision{Revision: number, ObjectMeta: metav1.ObjectMeta{
				Namespace: key.Namespace, Name: key.Name, Labels: labels.Merge(template.Labels, labels.Set{k.kind.HashLabel: hash}),
				Annotations: maps.Clone(owner.GetAnnotations()), OwnerReferences: []metav1.OwnerReference{workload.ControllerRef(owner)},
			}}
			r.Data.Raw = data
			if err := k.controller.Client.Create(r); err != nil {
				return err
			}
		} else if !holds(r, template, data) || ofAnotherKind[T](r) {
			if foreignHash == "" {
				h.Collisions = ptr.To(ptr.Deref(h.Collisions, 0) + 1)
			}
			continue
		}
		h.Revisions = append(h.Revisions, r) // it may still be that of a namesake that is gone
		return nil
	}
}

// ofAnotherKind reports whether a revision is that of a namesake of another kind, whose hashes a real cluster makes differently.
func ofAnotherKind[T kinds.Object](r *appsv1.ControllerRevision) bool {
	controller := metav1.GetControllerOfNoCopy(r)
	return controller != nil && controller.Kind != kinds.For[T]().Kind
}

func nilIfZero(count *int32) *int32 {
	if ptr.Deref(count, 0) == 0 {
		return nil
	}
	return count
}

func prefix(owner kinds.Object) string {
	return owner.GetName()[:min(len(owner.GetName()), maxPrefix)] + "-"
}

// HashIn returns the hash in the name of one of owner's revisions, or "".
func HashIn(name string, owner kinds.Object) string {
	if hash, ok := strings.CutPrefix(name, prefix(owner)); ok {
		return hash
	}
	return ""
}

// Prune deletes the n oldest revisions that are neither the newest nor in use, or as many as there are.
func (k *Keeper[T]) Prune(h *History, n int, inUse func(*appsv1.ControllerRevision) bool) error {
	for i := 0; n > 0 && i < len(h.Revisions)-1; i++ {
		if r := h.Revisions[i]; !inUse(r) {
			if err := k.controller.Client.Delete(r, metav1.DeleteOptions{}); err != nil {
				return err
			}
			h.Revisions, i, n = slices.Delete(h.Revisions, i, i+1), i-1, n-1
		}
	}
	return nil
}

package ownership

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

const (
	// maxDrafts bounds the versions that an object keeps alive. Beyond it, the oldest
	// writes after its creation are joined, under unknownManager if several made them.
	maxDrafts      = 16
	unknownManager = "before-first-apply"

	controllerManager = "kube-controller-manager"
)

func managerOf(cause trace.Cause) string {
	switch {
	case !cause.Simulated:
		return cmp.Or(cause.Manager, unknownManager)
	case cause.Actor == "kubelet" || cause.Actor == "kube-apiserver":
		return cause.Actor
	case cause.Actor == "default-scheduler":
		return "kube-scheduler"
	}
	return controllerManager
}

// Stored notes the write that has made an entry's object out of old, which is nil for a create.
// sent is the caller's object, encoded. An object that only components write costs nothing.
func (t *Tracker) Stored(req *engine.Request, entry *store.Entry, old kinds.Object, sent []byte) {
	switch {
	case entry.Drafts == nil && req.Simulated:
		return
	case req.PatchType == types.ApplyPatchType || len(entry.Object.GetManagedFields()) > 0 || old != nil && len(old.GetManagedFields()) > 0:
		entry.Drafts = []store.Draft{}
		return
	case entry.Drafts == nil && old != nil:
		entry.Drafts = origins(entry, old)
	}
	drafts := append(entry.Drafts, store.Draft{
		Manager: managerOf(req.Cause), Subresource: req.Subresource, Resource: req.Resource,
		Old: old, New: entry.Object, Sent: sent, Time: t.engine.Loop.Now(),
	})
	if last := len(drafts) - 1; req.Simulated && last > 0 && oneWriter(drafts[last-1], drafts[last]) {
		drafts = join(drafts, last-1)
	} else if len(drafts) > maxDrafts {
		i := 1
		for i < last && !oneWriter(drafts[i], drafts[i+1]) {
			i++
		}
		if i == last {
			i, drafts[2].Manager, drafts[2].Subresource, drafts[2].Sent = 1, unknownManager, "", nil
		}
		drafts = join(drafts, i)
	}
	entry.Drafts = drafts
}

func oneWriter(a, b store.Draft) bool {
	return a.Manager == b.Manager && a.Subresource == b.Subresource
}

// join makes one draft of that at i and the next.
func join(drafts []store.Draft, i int) []store.Draft {
	drafts[i+1].Old = drafts[i].Old
	return slices.Delete(drafts, i, i+1)
}

// origins stands for the past of an object that no caller has written. A fixture has none.
func origins(entry *store.Entry, obj kinds.Object) []store.Draft {
	if !entry.Simulated {
		return nil
	}
	return []store.Draft{{Manager: controllerManager, Resource: kinds.ForObject(obj), New: obj, Time: obj.GetCreationTimestamp().Time}}
}

// Entries returns the managed fields of a stored object, or those that it would have if they had been kept all along.
func (t *Tracker) Entries(entry *store.Entry) []metav1.ManagedFieldsEntry {
	entries, drafts := entry.Object.GetManagedFields(), entry.Drafts
	if len(entries) > 0 {
		return entries
	}
	if drafts == nil {
		drafts = origins(entry, entry.Object)
	}
	for _, d := range drafts {
		if sent := d.Resource.New(); d.Sent != nil && kinds.Decode(d.Sent, sent) == nil {
			d.New = kinds.ToStorage(sent, d.Old)
			defaults.Apply(d.New)
		}
		if next, err := t.updated(d, entries); err == nil {
			entries = next
		}
	}
	return entries
}

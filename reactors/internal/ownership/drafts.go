package ownership

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

const (
	// maxDrafts bounds the versions that an object keeps alive. Beyond it, the writes
	// that followed its creation are put down to unknownManager.
	maxDrafts      = 8
	unknownManager = "before-first-apply"

	controllerManager = "kube-controller-manager"
	// nobody wrote what a deletion or a binding changes.
	nobody = ""
)

func managerOf(cause trace.Cause) string {
	switch {
	case cause.Verb == trace.Delete || cause.Subresource == "binding":
		return nobody
	case !cause.Simulated:
		return cmp.Or(cause.Manager, unknownManager)
	case cause.Actor == "kubelet" || cause.Actor == "kube-apiserver":
		return cause.Actor
	case cause.Actor == "default-scheduler":
		return "kube-scheduler"
	}
	return controllerManager
}

// keepDraft notes a write, once a caller has written the object. Those that only components write cost nothing.
func keepDraft(c store.Change, now time.Time) {
	entry := c.Entry
	if entry.Drafts == nil && (c.Cause.Simulated || c.Cause.Verb == trace.Add) {
		return
	}
	if c.New == nil || len(c.New.GetManagedFields()) > 0 {
		entry.Drafts = nil
		return
	}
	if entry.Drafts == nil && c.Old != nil {
		entry.Drafts = origins(entry, c.Old)
	}
	draft := store.Draft{Manager: managerOf(c.Cause), Subresource: c.Cause.Subresource, Object: c.New, Time: now}
	switch last := len(entry.Drafts) - 1; {
	case last >= 0 && entry.Drafts[last].Manager == draft.Manager && entry.Drafts[last].Subresource == draft.Subresource:
		entry.Drafts = entry.Drafts[:last]
	case last+1 == maxDrafts:
		entry.Drafts = slices.Delete(entry.Drafts, 1, 2)
		entry.Drafts[1].Manager, entry.Drafts[1].Subresource = unknownManager, ""
	}
	entry.Drafts = append(entry.Drafts, draft)
}

// origins stands for the past of an object that no caller has written.
func origins(entry *store.Entry, obj kinds.Object) []store.Draft {
	manager, created := unknownManager, obj.GetCreationTimestamp().Time
	if entry.Simulated {
		manager = controllerManager
	}
	return []store.Draft{{Manager: manager, Object: obj, Time: created}}
}

// fromDrafts returns the managed fields that an object would have had if they had been kept all along.
func (t *Tracker) fromDrafts(r *kinds.Resource, entry *store.Entry) (entries []metav1.ManagedFieldsEntry) {
	drafts := entry.Drafts
	if drafts == nil {
		drafts = origins(entry, entry.Object)
	}
	var last kinds.Object
	for _, d := range drafts {
		if d.Manager != nobody {
			if next, err := t.updated(r, d, last, entries); err == nil {
				entries = next
			}
		}
		last = d.Object
	}
	return entries
}

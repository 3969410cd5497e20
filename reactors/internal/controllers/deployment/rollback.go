package deployment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/fakecluster/fakecluster/internal/store"
)

// rollbackRevision returns the revision that the deprecated annotation asks for, where
// 0 is the one before the latest. kubectl does not use it, and patches the template itself.
func (r *rollout) rollbackRevision() (revision int, asked bool) {
	text, asked := r.d.Annotations[appsv1.DeprecatedRollbackTo]
	if !asked {
		return 0, false
	}
	revision, err := strconv.Atoi(text)
	return revision, err == nil
}

// rollBack gives the Deployment the template and annotations of a revision, and clears the request.
func (r *rollout) rollBack(revision int) {
	if r.current == nil {
		if r.createCurrent(r.nextSize(0)); r.current == nil {
			return
		}
	}
	if revision == 0 && len(r.old) > 0 {
		revision = revisionOf(slices.MaxFunc(r.old, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionOf(a), revisionOf(b)) }))
	}
	all, next := r.all(), r.d.DeepCopy()
	switch i := slices.IndexFunc(all, func(rs *appsv1.ReplicaSet) bool { return revisionOf(rs) == revision }); {
	case revision == 0:
		r.Client.Warning(r.d, "DeploymentRollbackRevisionNotFound", "Unable to find last revision.")
	case i < 0:
		r.Client.Warning(r.d, "DeploymentRollbackRevisionNotFound", "Unable to find the revision to rollback to.")
	case sameTemplate(&all[i].Spec.Template, &r.d.Spec.Template):
		r.Client.Warning(r.d, "DeploymentRollbackTemplateUnchanged", fmt.Sprintf("The rollback revision contains the same template as current deployment %q", r.d.Name))
	default:
		next.Spec.Template = *all[i].Spec.Template.DeepCopy()
		delete(next.Spec.Template.Labels, hashLabel)
		maps.DeleteFunc(next.Annotations, func(key, _ string) bool { return inherited(key) })
		inherit(next.Annotations, all[i].Annotations)
		r.Client.Normal(r.d, "DeploymentRollback", fmt.Sprintf("Rolled back deployment %q to revision %d", r.d.Name, revision))
	}
	delete(next.Annotations, appsv1.DeprecatedRollbackTo)
	if r.err = r.Client.Update(next); r.err == nil {
		r.Queue.Add(store.KeyOf(r.d))
	}
}

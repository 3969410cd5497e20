package statefulset

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

func claimName(template *corev1.PersistentVolumeClaim, pod string) string {
	return template.Name + "-" + pod
}

// claimsOf yields each template with the pod's claim from it, or nil.
func (c *controller) claimsOf(r *roster, pod string) iter.Seq2[*corev1.PersistentVolumeClaim, *corev1.PersistentVolumeClaim] {
	return func(yield func(template, claim *corev1.PersistentVolumeClaim) bool) {
		for i := range r.set.Spec.VolumeClaimTemplates {
			template := &r.set.Spec.VolumeClaimTemplates[i]
			if !yield(template, c.claims.Get(store.Key{Namespace: r.set.Namespace, Name: claimName(template, pod)})) {
				return
			}
		}
	}
}

// claimChanged has the next sync look at a claim's pod. As in a real cluster it causes
// no sync, unless that pod was waiting for the claim to go.
func (c *controller) claimChanged(change store.Change) {
	if len(c.rosters) == 0 || change.Cause.Actor == actor {
		return
	}
	name, ordinal, ok := splitOrdinal(change.Object().GetName())
	for ok { // the template's name may have dashes too
		_, name, ok = strings.Cut(name, "-")
		key := store.Key{Namespace: change.Object().GetNamespace(), Name: name}
		if r := c.rosters[key]; r != nil {
			if r.touch(ordinal); change.New == nil && r.wants(ordinal) && r.members[ordinal] == nil {
				c.Queue.Add(key)
			}
		}
	}
}

// createClaims creates those of a pod's claims that are missing.
func (c *controller) createClaims(r *roster, pod string) error {
	var errs []error
	for template, claim := range c.claimsOf(r, pod) {
		name := claimName(template, pod)
		if claim != nil {
			if claim.DeletionTimestamp != nil {
				errs = append(errs, fmt.Errorf("pvc %s is being deleted", name))
			}
			continue
		}
		claim = template.DeepCopy()
		claim.Namespace, claim.Name = r.set.Namespace, name
		claim.Labels = labels.Merge(claim.Labels, r.set.Spec.Selector.MatchLabels)
		if err := c.Client.Create(claim); err != nil {
			c.Client.Warning(r.set, "FailedCreate", fmt.Sprintf("create Claim %s for Pod %s in StatefulSet %s failed error: %v", name, pod, r.set.Name, err))
			errs = append(errs, fmt.Errorf("failed to create PVC %s: %w", name, err))
		} else {
			c.Client.Normal(r.set, "SuccessfulCreate", fmt.Sprintf("create Claim %s Pod %s in StatefulSet %s success", name, pod, r.set.Name))
		}
	}
	return utilerrors.NewAggregate(errs)
}

func deletes(policy appsv1.PersistentVolumeClaimRetentionPolicyType) bool {
	return policy == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
}

// claimsAreDoomed reports whether a missing pod's claims still belong to its
// predecessor, so that the garbage collector is about to delete them.
func (c *controller) claimsAreDoomed(r *roster, ordinal int) bool {
	if !deletes(r.set.Spec.PersistentVolumeClaimRetentionPolicy.WhenScaled) {
		return false
	}
	pod := r.podName(ordinal)
	for _, claim := range c.claimsOf(r, pod) {
		if claim != nil && slices.ContainsFunc(claim.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Kind == "Pod" && ref.Name == pod }) {
			return true
		}
	}
	return false
}

// ownClaims gives a pod's claims the owner with which the retention policy has them go, or none.
func (c *controller) ownClaims(r *roster, pod *corev1.Pod, ordinal int) error {
	policy := r.set.Spec.PersistentVolumeClaimRetentionPolicy
	for _, claim := range c.claimsOf(r, pod.Name) {
		if claim == nil {
			continue
		}
		ours, others, namesake := sortOwners(claim, r.set, pod)
		var wanted []metav1.OwnerReference
		switch {
		case namesake:
			continue
		case !deletes(policy.WhenScaled) && !deletes(policy.WhenDeleted):
		case slices.ContainsFunc(others, isController):
			if pod.Status.Phase == corev1.PodPending {
				c.Client.Warning(r.set, "ConflictingController", "PersistentVolumeClaim "+claim.Name+
					" has a conflicting OwnerReference that acts as a manging controller, the retention policy is ignored for this claim") // sic
			}
		case deletes(policy.WhenScaled) && !r.wants(ordinal):
			wanted = append(wanted, workload.ControllerRef(pod))
		case deletes(policy.WhenDeleted):
			wanted = append(wanted, workload.ControllerRef(r.set))
		}
		if slices.EqualFunc(ours, wanted, func(have, want metav1.OwnerReference) bool { return have.UID == want.UID && isController(have) }) {
			continue
		}
		changed := *claim
		changed.OwnerReferences = append(others, wanted...)
		if err := c.Client.Update(changed.DeepCopy()); err != nil {
			return fmt.Errorf("could not update claim %s for delete policy ownerRefs: %w", claim.Name, err)
		}
	}
	return nil
}

// sortOwners tells the references to the set or the pod from the others. A claim
// that belongs to an earlier namesake of either is none of their business.
func sortOwners(claim *corev1.PersistentVolumeClaim, set *appsv1.StatefulSet, pod *corev1.Pod) (ours, others []metav1.OwnerReference, namesake bool) {
	for _, ref := range claim.OwnerReferences {
		if ref.UID == set.UID || ref.UID == pod.UID {
			ours = append(ours, ref)
		} else {
			others = append(others, ref)
			namesake = namesake || ref.Kind == "StatefulSet" && ref.Name == set.Name || ref.Kind == "Pod" && ref.Name == pod.Name
		}
	}
	return ours, others, namesake
}

func isController(ref metav1.OwnerReference) bool { return ptr.Deref(ref.Controller, false) }

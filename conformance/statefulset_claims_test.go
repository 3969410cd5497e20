package conformance

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"
)

// unprovisionedClaim is of a class that does not exist, so it stays Pending.
func unprovisionedClaim(name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, StorageClassName: ptr.To("absent"),
		Resources: corev1.VolumeResourceRequirements{Requests: resources("storage", "1Gi")},
	}}
}

func withDataClaim(sts *appsv1.StatefulSet) {
	sts.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*unprovisionedClaim("data")}
}

func (r statefulRun) claims() typedcorev1.PersistentVolumeClaimInterface {
	return r.client.CoreV1().PersistentVolumeClaims(r.ns)
}

func (r statefulRun) retain(whenDeleted, whenScaled string) {
	r.patch(fmt.Sprintf(`{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":%q,"whenScaled":%q}}}`, whenDeleted, whenScaled))
}

func (r statefulRun) claimState(label string) {
	r.settle()
	r.notef("%s: %d pods", label, len(r.podsOf("db")))
	for _, claim := range must(r.claims().List(r.ctx, listOpts)).Items {
		r.notef("  %s: of %s, terminating %t", claim.Name, ownersInBrief(&claim), claim.DeletionTimestamp != nil)
	}
}

func statefulClaims(s *session) {
	must(statefulOf(s).claims().Create(s.ctx, unprovisionedClaim("data-db-1"), createOpts))
	r := statefulOf(s).create(2, withDataClaim, func(sts *appsv1.StatefulSet) {
		claim := &sts.Spec.VolumeClaimTemplates[0]
		claim.Labels, claim.Annotations = map[string]string{"app": "overridden", "disk": "fast"}, map[string]string{"backup": "daily"}
		empty := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
		sts.Spec.Template.Labels["tier"] = "data"
		sts.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: empty}, {Name: "data", VolumeSource: empty}}
		sts.Spec.Template.Spec.AutomountServiceAccountToken = ptr.To(false)
	})
	r.drive(2)
	r.claimState("created, one claim beforehand")
	claim := must(r.claims().Get(s.ctx, "data-db-0", getOpts))
	claim.TypeMeta = metav1.TypeMeta{}
	show(s, "a claim", claim)
	show(s, "volumes", s.podsOf("db")[1].Spec.Volumes)
	r.scale(1)
	r.drive(1)
	r.claimState("scaled down")
	s.events("StatefulSet", "db", "SuccessfulCreate")
	check(r.sets.Delete(s.ctx, "db", deleteOpts))
	s.await("a deletion", s.podTerminating("db-0"))
	r.remove("db-0")
	r.claimState("deleted")
}

func statefulClaimsMissing(s *session) {
	held := unprovisionedClaim("data-db-0")
	held.Finalizers = []string{"example.com/hold"}
	r := statefulOf(s)
	must(r.claims().Create(s.ctx, held, createOpts))
	check(r.claims().Delete(s.ctx, held.Name, deleteOpts))
	s.settle()
	r.create(1, withDataClaim, func(sts *appsv1.StatefulSet) {
		sts.Spec.Template.Spec.NodeName, sts.Spec.Template.Spec.SchedulerName = "", "nobody"
	})
	r.claimState("its claim is being deleted")
	r.noteEvents()
	must(r.claims().Patch(s.ctx, held.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts))
	s.await("a pod", func() bool { return len(s.podsOf("db")) == 1 })
	r.claimState("and has gone")
	check(r.claims().Delete(s.ctx, held.Name, deleteOpts))
	r.claimState("the claim of a pending pod deleted")
	must(s.pods().Patch(s.ctx, "db-0", types.MergePatchType, []byte(`{"metadata":{"labels":{"any":"change"}}}`), patchOpts))
	r.claimState("the next sync")
}

func statefulClaimsWhenDeleted(s *session) {
	r := statefulOf(s).create(0, withDataClaim)
	r.retain("Delete", "Retain")
	r.scale(2)
	r.drive(2)
	r.claimState("created")
	show(s, "owners", must(r.claims().Get(s.ctx, "data-db-0", getOpts)).OwnerReferences)
	r.scale(1)
	r.drive(1)
	r.claimState("scaled down")
	check(r.sets.Delete(s.ctx, "db", deleteOpts))
	r.claimState("deleted")
	r.remove("db-0")
	r.claimState("its pod gone")
}

func statefulClaimsWhenScaled(s *session) {
	r := statefulOf(s).create(3, withDataClaim)
	r.retain("Retain", "Delete")
	r.drive(3)
	r.remove("db-0")
	r.claimState("a pod deleted")
	r.drive(3)
	r.scale(1)
	r.claimState("scaling down")
	show(s, "owners", must(r.claims().Get(s.ctx, "data-db-2", getOpts)).OwnerReferences)
	r.scale(2)
	r.claimState("one is spared")
	r.drive(2)
	r.claimState("the other has gone")
	r.scale(3)
	r.claimState("scaled up")
}

func statefulClaimsPolicyChange(s *session) {
	r := statefulOf(s).create(3, withDataClaim, inParallel)
	r.drive(3)
	r.scale(2)
	r.drive(2)
	r.scale(1)
	r.claimState("one pod gone, one terminating")
	for _, policy := range [][2]string{{"Delete", "Retain"}, {"Delete", "Delete"}, {"Retain", "Delete"}, {"Retain", "Retain"}} {
		r.retain(policy[0], policy[1])
		r.claimState(fmt.Sprint("when deleted and scaled ", policy))
	}
}

func statefulClaimsOtherOwners(s *session) {
	r := statefulOf(s).create(0, withDataClaim)
	keeper := must(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: named("keeper")}, createOpts))
	for i, ref := range []metav1.OwnerReference{
		{APIVersion: "v1", Kind: "ConfigMap", Name: keeper.Name, UID: keeper.UID, Controller: ptr.To(true)},
		{APIVersion: "v1", Kind: "ConfigMap", Name: keeper.Name, UID: keeper.UID},
		{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "db", UID: r.get().UID},
	} {
		claim := unprovisionedClaim(fmt.Sprint("data-db-", i))
		claim.OwnerReferences = []metav1.OwnerReference{ref}
		must(r.claims().Create(s.ctx, claim, createOpts))
	}
	r.retain("Delete", "Delete")
	r.claimState("beforehand")
	r.scale(3)
	r.drive(3)
	r.claimState("in use")
	s.events("StatefulSet", "db", "ConflictingController")
	r.scale(0)
	r.drive(0)
	r.claimState("scaled down")
}

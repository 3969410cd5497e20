package conformance

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

func quotaObjectCounts(s *session) {
	s.addQuota("q", hard("secrets", "1", "count/secrets", "1", "count/deployments.apps", "1", "count/deployments", "0", "resourcequotas", "1", "replicationcontrollers", "0",
		"count/serviceaccounts", "1", "count/events", "0", "count/events.events.k8s.io", "0", "count/nodes", "0", "count/nothings.example.com", "0", "count/horizontalpodautoscalers.autoscaling", "0"))
	s.quotaUse()
	core := s.client.CoreV1()
	for _, name := range []string{"a", "b"} {
		s.answer("secret", errOf(core.Secrets(s.ns).Create(s.ctx, &corev1.Secret{ObjectMeta: named(name)}, createOpts)))
		s.answer("deployment", errOf(s.deployments().Create(s.ctx, newDeployment(name, 0), createOpts)))
	}
	s.answer("update", errOf(core.Secrets(s.ns).Update(s.ctx, &corev1.Secret{ObjectMeta: named("a"), StringData: app("a")}, updateOpts)))
	s.answer("invalid", errOf(core.Secrets(s.ns).Create(s.ctx, &corev1.Secret{}, createOpts)))
	s.answer("quota", errOf(s.quotas().Create(s.ctx, &corev1.ResourceQuota{ObjectMeta: named("second")}, createOpts)))
	s.answer("account", errOf(core.ServiceAccounts(s.ns).Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: named("a")}, createOpts)))
	controller := &corev1.ReplicationController{ObjectMeta: named("a"), Spec: corev1.ReplicationControllerSpec{Template: ptr.To(template("a"))}}
	s.answer("controller", errOf(core.ReplicationControllers(s.ns).Create(s.ctx, controller, createOpts)))
	s.answer("event", errOf(core.Events(s.ns).Create(s.ctx, &corev1.Event{ObjectMeta: named("a"), InvolvedObject: corev1.ObjectReference{Namespace: s.ns}}, createOpts)))
	s.quotaUse()
	check(core.Secrets(s.ns).Delete(s.ctx, "a", deleteOpts))
	check(s.deployments().Delete(s.ctx, "a", deleteOpts))
	s.quotaUse()
}

func quotaCustomCounts(s *session) {
	name := "count/widgets." + s.ns + ".example.com"
	s.addQuota("q", hard(name, "1"))
	s.quotaUse()
	widgets := s.defineWidgets(nil)
	s.awaitSlowly("the count", func() bool {
		s.patchQuota("q", `{"spec":{"hard":{"pods":"1"}}}`)
		s.patchQuota("q", `{"spec":{"hard":{"pods":null}}}`) // a real controller counts a new kind only when it next syncs the quota
		_, counted := must(s.quotas().Get(s.ctx, "q", getOpts)).Status.Used[corev1.ResourceName(name)]
		return counted
	})
	s.quotaUse()
	for _, name := range []string{"a", "b"} {
		s.answer(name, errOf(widgets.Create(s.ctx, s.widget(name, []byte(`{}`)), createOpts)))
	}
	s.quotaUse()
	check(widgets.Delete(s.ctx, "a", deleteOpts))
	s.await("room", func() bool {
		used := must(s.quotas().Get(s.ctx, "q", getOpts)).Status.Used[corev1.ResourceName(name)]
		return used.IsZero()
	})
	s.quotaUseNow()
}

func quotaServices(s *session) {
	s.addQuota("q", hard("services", "4", "count/services", "4", "services.nodeports", "3", "services.loadbalancers", "1"))
	s.settle()
	services := s.client.CoreV1().Services(s.ns)
	create := func(name string, kind corev1.ServiceType, ports int32, allocate *bool) {
		svc := &corev1.Service{ObjectMeta: named(name), Spec: corev1.ServiceSpec{Type: kind, AllocateLoadBalancerNodePorts: allocate}}
		for i := range ports {
			svc.Spec.Ports = append(svc.Spec.Ports, corev1.ServicePort{Name: fmt.Sprint("p", i), Port: 80 + i})
		}
		s.answer(name, errOf(services.Create(s.ctx, svc, createOpts)))
	}
	retype := func(name, kind string) {
		s.answer(name+" to "+kind, errOf(services.Patch(s.ctx, name, types.MergePatchType, []byte(`{"spec":{"type":"`+kind+`"}}`), patchOpts)))
	}
	create("plain", corev1.ServiceTypeClusterIP, 2, nil)
	create("ports", corev1.ServiceTypeNodePort, 2, nil)
	create("wide", corev1.ServiceTypeLoadBalancer, 2, nil)
	create("direct", corev1.ServiceTypeLoadBalancer, 2, ptr.To(false))
	create("second", corev1.ServiceTypeLoadBalancer, 1, nil)
	retype("plain", "NodePort")
	retype("ports", "LoadBalancer")
	s.quotaUse()
	retype("ports", "ClusterIP")
	s.quotaUse()
	retype("plain", "NodePort")
	create("fourth", corev1.ServiceTypeClusterIP, 1, nil)
	create("fifth", corev1.ServiceTypeClusterIP, 1, nil)
	s.quotaUse()
}

func quotaClaims(s *session) {
	gold, classes := s.ns+"-gold", s.client.StorageV1().StorageClasses()
	must(classes.Create(s.ctx, &storagev1.StorageClass{
		ObjectMeta: named(gold), Provisioner: "kubernetes.io/no-provisioner", AllowVolumeExpansion: ptr.To(true), VolumeBindingMode: ptr.To(storagev1.VolumeBindingWaitForFirstConsumer),
	}, createOpts))
	s.t.Cleanup(func() { _ = classes.Delete(s.ctx, gold, deleteOpts) })
	s.addQuota("q", hard("persistentvolumeclaims", "3", "count/persistentvolumeclaims", "9", "requests.storage", "10Gi",
		gold+".storageclass.storage.k8s.io/requests.storage", "3Gi", gold+".storageclass.storage.k8s.io/persistentvolumeclaims", "1"))
	scoped := hard("requests.storage", "1Gi")
	scoped.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{ScopeName: "VolumeAttributesClass", Operator: "In", Values: []string{"fast"}}}}
	s.addQuota("fast", scoped)
	s.settle()
	claims := s.client.CoreV1().PersistentVolumeClaims(s.ns)
	create := func(name, class, size string, attributes *string) {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, VolumeAttributesClassName: attributes,
			Resources: corev1.VolumeResourceRequirements{Requests: resources("storage", size)},
		}}
		s.answer(name, errOf(claims.Create(s.ctx, claim, createOpts)))
	}
	create("big", gold, "4Gi", nil)
	create("gold", gold, "2Gi", nil)
	create("second", gold, "1Gi", nil)
	create("huge", "other", "9Gi", nil)
	create("fast", "other", "2Gi", ptr.To("fast"))
	create("fast", "other", "1Gi", ptr.To("fast"))
	create("other", "other", "1Gi", ptr.To("slow"))
	create("fourth", "other", "1Gi", nil)
	s.quotaUse()
	s.provideVolume("gold", gold, "2Gi")
	for _, size := range []string{"5Gi", "3Gi"} {
		s.answer("grow to "+size, errOf(claims.Patch(s.ctx, "gold", types.MergePatchType, []byte(`{"spec":{"resources":{"requests":{"storage":"`+size+`"}}}}`), patchOpts)))
	}
	check(claims.Delete(s.ctx, "other", deleteOpts))
	s.quotaUse()
}

// provideVolume makes a volume for a claim, and binds them sooner than a real binder would.
func (s *session) provideVolume(claim, class, size string) {
	volumes := s.client.CoreV1().PersistentVolumes()
	volume := must(volumes.Create(s.ctx, &corev1.PersistentVolume{ObjectMeta: named(s.ns + "-" + claim), Spec: corev1.PersistentVolumeSpec{
		StorageClassName: class, Capacity: resources("storage", size), AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		ClaimRef:               &corev1.ObjectReference{Namespace: s.ns, Name: claim},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "example.com", VolumeHandle: claim}},
	}}, createOpts))
	s.t.Cleanup(func() { _ = volumes.Delete(s.ctx, volume.Name, deleteOpts) })
	s.settle()
	claims := s.client.CoreV1().PersistentVolumeClaims(s.ns)
	must(claims.Patch(s.ctx, claim, types.MergePatchType, []byte(`{"spec":{"volumeName":"`+volume.Name+`"}}`), patchOpts))
	must(claims.Patch(s.ctx, claim, types.MergePatchType, []byte(`{"status":{"phase":"Bound"}}`), patchOpts, "status"))
	s.settle()
}

func quotaWorkload(s *session) {
	s.addNode("a", "8")
	s.addQuota("q", hard("pods", "2"))
	s.settle()
	must(s.deployments().Create(s.ctx, newDeployment("web", 3), createOpts))
	state := func(ready int32, failing bool) {
		var d *appsv1.Deployment
		var failure string
		s.await("the Deployment", func() bool {
			d, failure = must(s.deployments().Get(s.ctx, "web", getOpts)), ""
			for _, c := range d.Status.Conditions {
				if c.Type == appsv1.DeploymentReplicaFailure {
					failure = c.Reason + ": " + c.Message
				}
			}
			return d.Status.ReadyReplicas == ready && failing == (failure != "")
		})
		s.notef("%d of %d ready, failure %q", ready, d.Status.Replicas, failure)
		s.quotaUse()
	}
	state(2, true)
	s.events("ReplicaSet", must(s.replicaSets().List(s.ctx, listOpts)).Items[0].Name, "FailedCreate")
	s.patchQuota("q", `{"spec":{"hard":{"pods":"3"}}}`)
	state(3, false)
}

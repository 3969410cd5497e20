package conformance

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

const otherUID = types.UID("00000000-0000-4000-8000-000000000000")

func create(s *session) {
	try := func(label string, m metav1.ObjectMeta) {
		created, err := s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: m}, createOpts)
		s.answer(label, err)
		if err == nil {
			show(s, "  stored", created)
			s.notef("  kept the caller's UID: %t", created.UID == otherUID)
		}
	}
	try("named", named("a"))
	try("again", named("a"))
	try("generateName", metav1.ObjectMeta{GenerateName: "a-"})
	try("long generateName", metav1.ObjectMeta{GenerateName: "aaaaaaaaa.aaaaaaaaa.aaaaaaaaa.aaaaaaaaa.aaaaaaaaa.aaaaaaa-aaaaaaaaa"})
	try("no name", metav1.ObjectMeta{})
	try("system fields", metav1.ObjectMeta{Name: "b", UID: otherUID, DeletionTimestamp: ptr.To(metav1.Unix(1e9, 0))})
	try("resourceVersion", metav1.ObjectMeta{Name: "c", ResourceVersion: "1"})
	try("other namespace", metav1.ObjectMeta{Name: "d", Namespace: "default"})
	try("owner without UID", metav1.ObjectMeta{Name: "e", OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "p"}}})
	s.answer("absent namespace", errOf(s.client.CoreV1().ConfigMaps("absent").Create(s.ctx, &corev1.ConfigMap{ObjectMeta: named("a")}, createOpts)))
	s.answer("dry run", errOf(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: named("dry")}, metav1.CreateOptions{DryRun: dryRun})))
	s.answer("get after dry run", errOf(s.configMaps().Get(s.ctx, "dry", getOpts)))
	s.answer("unknown dry run", errOf(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: named("dry")}, metav1.CreateOptions{DryRun: []string{"Some"}})))
}

func update(s *session) {
	first := must(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: named("a")}, createOpts))
	same := must(s.configMaps().Update(s.ctx, first, updateOpts))
	s.notef("no change keeps the resourceVersion: %t", same.ResourceVersion == first.ResourceVersion)

	first.Data = map[string]string{"k": "1"}
	second := must(s.configMaps().Update(s.ctx, first, updateOpts))
	s.notef("a change keeps it: %t", second.ResourceVersion == first.ResourceVersion)
	s.answer("stale", errOf(s.configMaps().Update(s.ctx, first, updateOpts)))

	bare := must(s.configMaps().Update(s.ctx, &corev1.ConfigMap{ObjectMeta: named("a")}, updateOpts))
	s.notef("a bare object keeps UID and creation time: %t %t", bare.UID == first.UID, bare.CreationTimestamp.Equal(&first.CreationTimestamp))

	terminating := bare.DeepCopy()
	terminating.DeletionTimestamp = ptr.To(metav1.Unix(1e9, 0))
	s.answer("set deletionTimestamp", errOf(s.configMaps().Update(s.ctx, terminating, updateOpts)))
	s.answer("absent", errOf(s.configMaps().Update(s.ctx, &corev1.ConfigMap{ObjectMeta: named("b")}, updateOpts)))
	bare.UID = otherUID
	s.answer("other UID", errOf(s.configMaps().Update(s.ctx, bare, updateOpts)))

	s.answer("delete other UID", s.configMaps().Delete(s.ctx, "a", *metav1.NewPreconditionDeleteOptions(string(otherUID))))
	s.answer("delete other version", s.configMaps().Delete(s.ctx, "a", *metav1.NewRVDeletionPrecondition("1")))
	s.answer("delete dry run", s.configMaps().Delete(s.ctx, "a", metav1.DeleteOptions{DryRun: dryRun}))
	s.answer("delete", s.configMaps().Delete(s.ctx, "a", deleteOpts))
	s.answer("delete again", s.configMaps().Delete(s.ctx, "a", deleteOpts))
}

func statusSubresource(s *session) {
	pod := newPod("p", "a", s.absentNode())
	pod.Status.Phase = corev1.PodRunning
	pod = must(s.pods().Create(s.ctx, pod, createOpts))
	show(s, "create drops status", pod.Status)

	pod.Status.Phase = corev1.PodRunning
	pod.Spec.Containers[0].Image = "example.com/app:2"
	pod = must(s.pods().Update(s.ctx, pod, updateOpts))
	s.notef("update: %s %s generation %d", pod.Status.Phase, pod.Spec.Containers[0].Image, pod.Generation)

	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning}
	pod.Spec.Containers[0].Image = "example.com/app:3"
	pod.Labels["via"] = "status"
	updated := must(s.pods().UpdateStatus(s.ctx, pod, updateOpts))
	s.notef("update status: %s %s %s %v generation %d", updated.Status.Phase, updated.Status.QOSClass, updated.Spec.Containers[0].Image, updated.Labels, updated.Generation)
	s.answer("stale status", errOf(s.pods().UpdateStatus(s.ctx, pod, updateOpts)))

	must(s.deployments().Create(s.ctx, newDeployment("d", 0), createOpts))
	patch := []byte(`{"metadata":{"labels":{"a":"b"},"annotations":{"a":"b"}},"spec":{"replicas":5},"status":{"collisionCount":7}}`)
	d := must(s.deployments().Patch(s.ctx, "d", types.MergePatchType, patch, patchOpts, "status"))
	s.notef("patch status: labels %v annotation %q replicas %d collisions %d generation %d", d.Labels, d.Annotations["a"], *d.Spec.Replicas, *d.Status.CollisionCount, d.Generation)

	must(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: named("a")}, createOpts))
	service := &corev1.Service{ObjectMeta: named("s"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
	service.Status.Conditions = []metav1.Condition{{Type: "A"}}
	show(s, "service", must(s.client.CoreV1().Services(s.ns).Create(s.ctx, service, createOpts)).Status)
	s.answer("a kind without status", errOf(s.configMaps().Patch(s.ctx, "a", types.MergePatchType, []byte(`{}`), patchOpts, "status")))
}

func scaleSubresource(s *session) {
	must(s.deployments().Create(s.ctx, newDeployment("d", 1), createOpts))
	s.settle()
	scale := must(s.deployments().GetScale(s.ctx, "d", getOpts))
	show(s, "get", scale)
	scale.Spec.Replicas = 2
	show(s, "update", must(s.deployments().UpdateScale(s.ctx, "d", scale, updateOpts)).Spec)
	s.answer("stale", errOf(s.deployments().UpdateScale(s.ctx, "d", scale, updateOpts)))
	scale.ResourceVersion, scale.Spec.Replicas = "", -1
	s.answer("negative", errOf(s.deployments().UpdateScale(s.ctx, "d", scale, updateOpts)))
	d := must(s.deployments().Get(s.ctx, "d", getOpts))
	s.notef("replicas %d generation %d", *d.Spec.Replicas, d.Generation)
	s.answer("absent", errOf(s.deployments().GetScale(s.ctx, "e", getOpts)))
}

func selectors(s *session) {
	s.addPod("c", "web", corev1.PodRunning, corev1.ConditionTrue)
	s.addPod("a", "web", corev1.PodFailed, corev1.ConditionFalse)
	must(s.pods().Create(s.ctx, newPod("b", "db", ""), createOpts))
	for _, opts := range []metav1.ListOptions{
		{},
		{LabelSelector: "app=web"},
		{LabelSelector: "app!=web"},
		{LabelSelector: "app in (web,db),!tier"},
		{FieldSelector: "spec.nodeName=" + s.absentNode()},
		{FieldSelector: "spec.nodeName="},
		{FieldSelector: "spec.nodeName!="},
		{FieldSelector: "status.phase!=Failed,status.phase!=Succeeded", LabelSelector: "app=web"},
		{FieldSelector: "metadata.name=b"},
		{FieldSelector: "spec.restartPolicy=Always,spec.serviceAccountName=default,spec.schedulerName=default-scheduler,spec.hostNetwork=false,status.podIP=,status.nominatedNodeName="},
		{FieldSelector: "spec.hostname=a"},
	} {
		list, err := s.pods().List(s.ctx, opts)
		s.answer("labels "+opts.LabelSelector+" fields "+opts.FieldSelector, err)
		if err == nil {
			for _, pod := range list.Items {
				s.notef("  %s", pod.Name)
			}
		}
	}
	field := func(selector string) metav1.ListOptions { return metav1.ListOptions{FieldSelector: selector} }
	core, apps := s.client.CoreV1(), s.client.AppsV1()
	s.answer("nodes", errOf(core.Nodes().List(s.ctx, field("spec.unschedulable=true"))))
	s.answer("nodes by namespace", errOf(core.Nodes().List(s.ctx, field("metadata.namespace=a"))))
	s.answer("namespaces", errOf(core.Namespaces().List(s.ctx, field("status.phase=Active"))))
	s.answer("secrets", errOf(core.Secrets(s.ns).List(s.ctx, field("type=Opaque"))))
	s.answer("services", errOf(core.Services(s.ns).List(s.ctx, field("spec.type=NodePort,spec.clusterIP=None"))))
	s.answer("replicationcontrollers", errOf(core.ReplicationControllers(s.ns).List(s.ctx, field("status.replicas=1"))))
	s.answer("events", errOf(core.Events(s.ns).List(s.ctx, field("reason=a,type=a,source=a,reportingComponent=a,involvedObject.uid=a,involvedObject.fieldPath=a"))))
	s.answer("new events", errOf(s.client.EventsV1().Events(s.ns).List(s.ctx, field("regarding.name=a,regarding.uid=a,reason=a,type=a,reportingController=a"))))
	s.answer("pods by host", errOf(s.pods().List(s.ctx, field("spec.host=a"))))
	s.code("a version that is no number", errOf(s.pods().List(s.ctx, metav1.ListOptions{ResourceVersion: "x"})))
	s.answer("jobs", errOf(s.client.BatchV1().Jobs(s.ns).List(s.ctx, field("status.successful=1"))))
	s.answer("certificatesigningrequests", errOf(s.client.CertificatesV1().CertificateSigningRequests().List(s.ctx, field("spec.signerName=a"))))
	s.answer("replicasets", errOf(apps.ReplicaSets(s.ns).List(s.ctx, field("status.replicas=1"))))
	s.answer("deployments", errOf(apps.Deployments(s.ns).List(s.ctx, field("status.replicas=1"))))

	s.answer("delete collection", s.pods().DeleteCollection(s.ctx, *metav1.NewDeleteOptions(0), ofApp("web")))
	s.notef("%d left", len(must(s.pods().List(s.ctx, listOpts)).Items))
}

func watches(s *session) {
	client := s.client.CoreV1().Secrets(s.ns)
	label := func(name, value string) {
		must(client.Patch(s.ctx, name, types.MergePatchType, []byte(`{"metadata":{"labels":{"app":"`+value+`"}}}`), patchOpts))
	}
	read := func(title string, w watch.Interface) {
		defer w.Stop()
		s.notef("%s", title)
		for {
			select {
			case e, open := <-w.ResultChan():
				if !open {
					s.notef("  closed")
					return
				}
				m := must(meta.Accessor(e.Object))
				s.notef("  %s %s %v", e.Type, m.GetName(), m.GetLabels())
			case <-time.After(2 * time.Second):
				return
			}
		}
	}
	must(client.Create(s.ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: app("web")}}, createOpts))
	start := must(client.List(s.ctx, listOpts)).ResourceVersion
	live := must(client.Watch(s.ctx, ofApp("web")))

	must(client.Create(s.ctx, &corev1.Secret{ObjectMeta: named("b")}, createOpts))
	label("b", "web")
	label("b", "web")
	label("a", "db")
	check(client.Delete(s.ctx, "b", deleteOpts))

	read("by label, from the present state", live)
	read("resumed", must(client.Watch(s.ctx, metav1.ListOptions{ResourceVersion: start})))
	read("resumed by name", must(client.Watch(s.ctx, metav1.ListOptions{ResourceVersion: start, FieldSelector: "metadata.name=a"})))
	read("from any version, for a second", must(client.Watch(s.ctx, metav1.ListOptions{ResourceVersion: "0", TimeoutSeconds: ptr.To[int64](1)})))
}

func patches(s *session) {
	d := newDeployment("d", 0)
	d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, corev1.Container{Name: "side", Image: "example.com/side:1"})
	must(s.deployments().Create(s.ctx, d, createOpts))
	try := func(label string, kind types.PatchType, patch string) *appsv1.Deployment {
		d, err := s.deployments().Patch(s.ctx, "d", kind, []byte(patch), patchOpts)
		s.answer(label, err)
		if err == nil {
			for _, c := range d.Spec.Template.Spec.Containers {
				s.notef("  %s %s %s", c.Name, c.Image, c.ImagePullPolicy)
			}
		}
		return d
	}
	try("strategic merges lists", types.StrategicMergePatchType, `{"spec":{"template":{"spec":{"containers":[{"name":"side","image":"example.com/side:2"}]}}}}`)
	try("json", types.JSONPatchType, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"example.com/app:2"}]`)
	try("merge replaces lists", types.MergePatchType, `{"spec":{"template":{"spec":{"containers":[{"name":"only","image":"example.com/only"}]}}}}`)
	try("failed test", types.JSONPatchType, `[{"op":"test","path":"/spec/replicas","value":9}]`)
	try("absent path", types.JSONPatchType, `[{"op":"remove","path":"/spec/absent"}]`)
	try("stale version", types.MergePatchType, `{"metadata":{"resourceVersion":"1"}}`)
	try("rename", types.MergePatchType, `{"metadata":{"name":"e"}}`)
	try("other UID", types.MergePatchType, `{"metadata":{"uid":"`+string(otherUID)+`"}}`)
	try("unknown field", types.MergePatchType, `{"spec":{"absent":1}}`)
	for _, bad := range []struct {
		label string
		kind  types.PatchType
		patch string
	}{
		{"malformed json", types.JSONPatchType, `{`},
		{"malformed merge", types.MergePatchType, `{`},
		{"malformed strategic", types.StrategicMergePatchType, `{`},
		{"wrong type, merge", types.MergePatchType, `{"spec":{"replicas":"many"}}`},
		{"wrong type, strategic", types.StrategicMergePatchType, `{"spec":{"replicas":"many"}}`},
		{"no merge key", types.StrategicMergePatchType, `{"spec":{"template":{"spec":{"containers":[{"image":"a"}]}}}}`},
		{"unknown patch type", "application/other", `{}`},
	} {
		s.code(bad.label, errOf(s.deployments().Patch(s.ctx, "d", bad.kind, []byte(bad.patch), patchOpts)))
	}
	s.answer("absent", errOf(s.deployments().Patch(s.ctx, "e", types.MergePatchType, []byte(`{}`), patchOpts)))
}

func finalizers(s *session) {
	held := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a", Finalizers: []string{"example.com/hold"}}}
	must(s.configMaps().Create(s.ctx, held, createOpts))
	s.answer("delete", s.configMaps().Delete(s.ctx, "a", deleteOpts))
	held = must(s.configMaps().Get(s.ctx, "a", getOpts))
	show(s, "held", held)
	s.answer("delete again", s.configMaps().Delete(s.ctx, "a", deleteOpts))
	s.notef("wrote nothing: %t", must(s.configMaps().Get(s.ctx, "a", getOpts)).ResourceVersion == held.ResourceVersion)
	s.answer("create while held", errOf(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: named("a")}, createOpts)))
	held.Finalizers = append(held.Finalizers, "example.com/more")
	s.answer("add a finalizer", errOf(s.configMaps().Update(s.ctx, held, updateOpts)))
	held.Finalizers = nil
	show(s, "release", must(s.configMaps().Update(s.ctx, held, updateOpts)))
	s.answer("get", errOf(s.configMaps().Get(s.ctx, "a", getOpts)))

	d := newDeployment("d", 0)
	d.Finalizers, d.Spec.Paused = []string{"example.com/hold"}, true
	must(s.deployments().Create(s.ctx, d, createOpts))
	check(s.deployments().Delete(s.ctx, "d", deleteOpts))
	s.notef("generation of a held deployment: %d", must(s.deployments().Get(s.ctx, "d", getOpts)).Generation)
	must(s.deployments().Patch(s.ctx, "d", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts))
	s.answer("get after a patch releases it", errOf(s.deployments().Get(s.ctx, "d", getOpts)))
}

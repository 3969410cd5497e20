package conformance

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

var autoscalerScenarios = []scenario{
	{"autoscaler-utilization", onBench(autoscalerUtilization)},
	{"autoscaler-bounds", onBench(autoscalerBounds)},
	{"autoscaler-several-metrics", onBench(autoscalerSeveralMetrics)},
	{"autoscaler-containers", onBench(autoscalerContainers)},
	{"autoscaler-odd-pods", onBench(autoscalerOddPods)},
	{"autoscaler-no-adapter", onBench(autoscalerNoAdapter)},
	{"autoscaler-targets", onBench(autoscalerTargets)},
	{"autoscaler-custom-target", onBench(autoscalerCustomTarget)},
	{"autoscaler-ambiguous", onBench(autoscalerAmbiguous)},
	{"autoscaler-policies", onBench(autoscalerPolicies)},
	{"autoscaler-windows", onBench(autoscalerWindows)},
	{"autoscaler-shared-load", onBench(autoscalerSharedLoad)},
}

const (
	halfCPU     = `{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}`
	halfMemory  = `{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 50}}}`
	averageCPU  = `{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 50m}}}`
	podsMetric  = `{type: Pods, pods: {metric: {name: load}, target: {type: AverageValue, averageValue: 1}}}`
	onHalfCPU   = `metrics: [` + halfCPU + `]`
	shrinksSoon = `behavior: {scaleDown: {stabilizationWindowSeconds: 0}}`
)

func onMetrics(metrics ...string) string { return "metrics: [" + strings.Join(metrics, ", ") + "]" }

func autoscalerUtilization(b *bench) {
	for _, c := range [][2]string{{"steady", "50m"}, {"tolerated", "54m"}, {"upper-edge", "55m"}, {"above", "56m"}, {"lower-edge", "45m"}, {"below", "44m"}, {"idle", "0"}} {
		b.app(c[0], 10, c[1])
		b.autoscale(c[0], onHalfCPU, shrinksSoon)
	}
	b.app("default", 2, "120m")
	b.autoscale("default")
	b.app("average", 2, "75500u")
	b.autoscale("average", onMetrics(averageCPU))
	b.app("memory", 2, "1m")
	b.set(load{app: "memory", resource: "memory", amount: "300Mi"})
	b.autoscale("memory", onMetrics(`{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 200Mi}}}`))
	b.run(2)
}

func autoscalerBounds(b *bench) {
	b.app("over", 3, "50m")
	b.autoscale("over", onHalfCPU, "maxReplicas: 2")
	b.app("under", 1, "50m")
	b.autoscale("under", onHalfCPU, "minReplicas: 3")
	b.app("zero", 0, "50m")
	b.autoscale("zero", onHalfCPU)
	b.app("capped", 2, "500m")
	b.autoscale("capped", onHalfCPU, "maxReplicas: 3")
	b.app("doubling", 1, "2")
	b.autoscale("doubling", onHalfCPU)
	b.app("floored", 3, "1m")
	b.autoscale("floored", onHalfCPU, "minReplicas: 2", shrinksSoon)
	b.app("held", 3, "1m")
	b.autoscale("held", onHalfCPU)
	b.run(2)
	b.rescale("zero", 1)
	b.rescale("held", 0)
	must(b.autoscalers().Patch(b.ctx, "capped", types.MergePatchType, []byte(`{"spec":{"maxReplicas":5}}`), patchOpts))
	b.run(1)
}

func autoscalerSeveralMetrics(b *bench) {
	for _, c := range [][3]string{{"cpu-wins", "100m", "60Mi"}, {"memory-wins", "10m", "75Mi"}, {"both-low", "10m", "20Mi"}, {"tie", "100m", "100Mi"}} {
		b.app(c[0], 3, c[1])
		b.set(load{app: c[0], resource: "memory", amount: c[2]})
		b.autoscale(c[0], onMetrics(halfCPU, halfMemory), shrinksSoon)
	}
	for _, c := range [][2]string{{"broken-up", "100m"}, {"broken-level", "50m"}, {"broken-down", "10m"}} {
		b.app(c[0], 2, c[1], func(p *corev1.Pod) {
			if p.Name == c[0]+"0" { // only one, since a real controller names the first that it meets
				delete(p.Spec.Containers[0].Resources.Requests, "memory")
			}
		})
		b.set(load{app: c[0], resource: "memory", amount: "1Mi"})
		b.autoscale(c[0], onMetrics(halfMemory, halfCPU), shrinksSoon)
	}
	b.app("unmeasured", 1, "50m")
	b.autoscale("unmeasured", onMetrics(`{type: Resource, resource: {name: ephemeral-storage, target: {type: AverageValue, averageValue: 1Gi}}}`))
	b.run(1)
}

func autoscalerContainers(b *bench) {
	second := func(pairs ...string) func(*corev1.Pod) {
		return func(p *corev1.Pod) {
			p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: "second", Image: "a", Resources: corev1.ResourceRequirements{Requests: resources(pairs...)}})
			p.Status.ContainerStatuses = append(p.Status.ContainerStatuses, runningStatus("second"))
		}
	}
	sidecar := func(p *corev1.Pod) {
		c := corev1.Container{Name: "setup", Image: "a", Resources: corev1.ResourceRequirements{Requests: resources("cpu", "300m")}}
		p.Spec.InitContainers = append(p.Spec.InitContainers, c)
		c.Name, c.RestartPolicy = "second", ptr.To(corev1.ContainerRestartPolicyAlways)
		p.Spec.InitContainers, p.Status.InitContainerStatuses = append(p.Spec.InitContainers, c), []corev1.ContainerStatus{runningStatus("second")}
	}
	of := func(container, target string) string {
		return onMetrics(`{type: ContainerResource, containerResource: {name: cpu, container: ` + container + `, target: ` + target + `}}`)
	}
	const half = `{type: Utilization, averageUtilization: 50}`
	for _, c := range []struct {
		name, metrics string
		change        func(*corev1.Pod)
	}{
		{"whole", onHalfCPU, second("cpu", "300m")}, {"one", of("main", half), second("cpu", "300m")}, {"sidecar", onHalfCPU, sidecar},
		{"of-sidecar", of("second", half), sidecar}, {"value", of("second", `{type: AverageValue, averageValue: 100m}`), second()},
		{"no-request", onHalfCPU, second()}, {"other-no-request", of("main", half), second()}, {"own-no-request", of("second", half), second()},
		{"zero-request", of("second", half), second("cpu", "0")}, {"no-such", of("third", half), second()},
		{"pod-level", onHalfCPU, func(p *corev1.Pod) {
			second()(p)
			p.Spec.Resources = &corev1.ResourceRequirements{Requests: resources("cpu", "200m")}
		}},
	} {
		b.app(c.name, 1, "100m", c.change)
		b.set(load{app: c.name, container: "second", resource: "cpu", amount: "200m"})
		b.autoscale(c.name, c.metrics)
	}
	b.run(1)
}

func autoscalerOddPods(b *bench) {
	ago := func(d time.Duration) metav1.Time { return metav1.NewTime(time.Now().Add(-d)) }
	history := func(started, changed time.Duration, ready corev1.ConditionStatus) func(*corev1.Pod) {
		return func(p *corev1.Pod) {
			p.Status.StartTime, p.Status.Conditions[0].LastTransitionTime, p.Status.Conditions[0].Status = ptr.To(ago(started)), ago(changed), ready
		}
	}
	missing := func(p *corev1.Pod) { p.Status.ContainerStatuses = nil }
	phase := func(phase corev1.PodPhase) func(*corev1.Pod) {
		return func(p *corev1.Pod) { p.Status.Phase, p.Status.ContainerStatuses = phase, nil }
	}
	for _, c := range []struct {
		name, cpu, metric string
		odd               func(*corev1.Pod)
	}{
		{"missing-up", "150m", halfCPU, missing}, {"missing-damps", "70m", halfCPU, missing}, {"missing-down", "5m", halfCPU, missing},
		{"missing-value", "5m", averageCPU, missing}, {"pending-up", "70m", halfCPU, phase(corev1.PodPending)}, {"pending-down", "20m", halfCPU, phase(corev1.PodPending)},
		{"failed", "90m", halfCPU, phase(corev1.PodFailed)}, {"succeeded", "20m", halfCPU, phase(corev1.PodSucceeded)},
		{"starting", "100m", halfCPU, history(time.Minute, time.Minute, corev1.ConditionFalse)},
		{"just-ready", "100m", halfCPU, history(time.Minute, -time.Minute, corev1.ConditionTrue)},
		{"never-ready", "100m", halfCPU, history(time.Hour, time.Hour, corev1.ConditionFalse)},
		{"once-ready", "100m", halfCPU, history(time.Hour, time.Minute, corev1.ConditionFalse)},
		{"starting-memory", "1m", halfMemory, history(time.Minute, time.Minute, corev1.ConditionFalse)},
		{"terminating", "100m", halfCPU, func(p *corev1.Pod) { p.Finalizers = []string{"example.com/hold"} }},
	} {
		b.app(c.name, 3, c.cpu)
		b.set(load{app: c.name, resource: "memory", amount: "100Mi"})
		b.replica(c.name+"-a", c.name, c.odd)
		b.rescale(c.name, 4)
		b.autoscale(c.name, onMetrics(c.metric), shrinksSoon)
	}
	check(b.pods().Delete(b.ctx, "terminating-a", deleteOpts))
	b.app("none-ready", 1, "100m", history(time.Minute, time.Minute, corev1.ConditionFalse))
	b.autoscale("none-ready", onHalfCPU)
	b.app("none-measured", 1, "100m", missing)
	b.autoscale("none-measured", onMetrics(halfCPU, averageCPU))
	b.target("no-pods", 1)
	b.autoscale("no-pods", onHalfCPU)
	b.run(1)
	must(b.pods().Patch(b.ctx, "terminating-a", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts))
}

func autoscalerNoAdapter(b *bench) {
	const object, external = `{type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: web}, metric: {name: hits}, target: `, `{type: External, external: {metric: `
	const value, average = `{type: Value, value: 1}}}`, `{type: AverageValue, averageValue: 1}}}`
	for _, c := range [][2]string{
		{"pods", podsMetric}, {"object", object + value}, {"object-average", object + average},
		{"external", external + `{name: queue}, target: ` + value}, {"external-average", external + `{name: queue, selector: {matchLabels: {a: b}}}, target: ` + average},
		{"mixed", podsMetric + ", " + halfCPU},
	} {
		b.app(c[0], 1, "100m")
		b.autoscale(c[0], onMetrics(c[1]))
	}
	b.run(1)
}

func scaleTarget(apiVersion, kind, name string) string {
	return `scaleTargetRef: {apiVersion: "` + apiVersion + `", kind: ` + kind + `, name: ` + name + `}`
}

func autoscalerTargets(b *bench) {
	b.autoscale("late", onHalfCPU)
	b.autoscale("no-kind", scaleTarget("apps/v1", "Nothing", "a"))
	b.autoscale("no-group", scaleTarget("example.com/v1", "Deployment", "a"))
	b.autoscale("no-controller", scaleTarget("v1", "ReplicationController", "a"))
	b.autoscale("daemons", scaleTarget("apps/v1", "DaemonSet", "a"))
	b.autoscale("no-set", scaleTarget("apps/v1", "StatefulSet", "a"))
	b.app("old-version", 1, "100m")
	b.autoscale("old-version", onHalfCPU, scaleTarget("apps/v1beta1", "Deployment", "old-version"))
	set := newReplicaSet("set", 1)
	set.Spec.Template.Spec.SchedulerName = "nobody"
	must(b.replicaSets().Create(b.ctx, set, createOpts))
	b.autoscale("set", "minReplicas: 2", scaleTarget("apps/v1", "ReplicaSet", "set"))
	b.run(1)
	b.app("late", 1, "100m")
	check(b.deployments().Delete(b.ctx, "old-version", deleteOpts))
	b.run(1)
}

func autoscalerCustomTarget(b *bench) {
	widgets := b.defineWidgets(edits{
		"spec.versions.0.subresources.scale.labelSelectorPath":                           []byte(`".spec.color"`),
		"spec.versions.0.schema.openAPIV3Schema.properties.spec.properties.size.maximum": []byte(`3`),
	})
	time.Sleep(2 * autoscalerPeriod) // a real controller learns of new kinds that often
	for _, c := range [][3]string{{"scaled", "app=scaled", "100m"}, {"refused", "app=refused", "200m"}, {"no-selector", "", "1m"}, {"bad-selector", "=", "1m"}} {
		must(widgets.Create(b.ctx, b.widget(c[0], []byte(`{"size":1,"color":"`+c[1]+`"}`)), createOpts))
		b.replica(c[0], c[0])
		b.set(load{app: c[0], resource: "cpu", amount: c[2]})
		b.autoscale(c[0], onHalfCPU, scaleTarget(b.ns+".example.com/v1", "Widget", c[0]))
	}
	b.autoscale("absent", scaleTarget(b.ns+".example.com/v1", "Widget", "absent"))
	b.run(2)
	show(b.session, "scaled", must(widgets.Get(b.ctx, "scaled", getOpts)).Object["spec"])
}

func autoscalerAmbiguous(b *bench) {
	b.app("first", 2, "50m")
	b.autoscale("first", onHalfCPU)
	b.run(1)
	time.Sleep(autoscalerPeriod / 4) // so that the two never sync at once
	b.autoscale("second", onHalfCPU, scaleTarget("apps/v1", "Deployment", "first"))
	b.run(3)
	check(b.autoscalers().Delete(b.ctx, "second", deleteOpts))
	b.run(1)
}

func autoscalerPolicies(b *bench) {
	const pods, percent = `{type: Pods, value: 1, periodSeconds: 20}`, `{type: Percent, value: 50, periodSeconds: 20}`
	for _, c := range [][2]string{
		{"default", ""}, {"pods", "policies: [" + pods + "]"}, {"most", "policies: [" + pods + ", " + percent + "]"},
		{"least", "selectPolicy: Min, policies: [" + pods + ", " + percent + "]"}, {"disabled", "selectPolicy: Disabled"},
	} {
		b.app("up-"+c[0], 3, "1")
		b.autoscale("up-"+c[0], onHalfCPU, "behavior: {scaleUp: {"+c[1]+"}}")
		b.app("down-"+c[0], 7, "1m")
		b.autoscale("down-"+c[0], onHalfCPU, "behavior: {scaleDown: {stabilizationWindowSeconds: 0, "+c[1]+"}}")
	}
	for range 3 {
		b.run(1)
	}
}

func autoscalerWindows(b *bench) {
	b.app("up", 2, "100m")
	b.autoscale("up", onHalfCPU, "behavior: {scaleUp: {stabilizationWindowSeconds: 20}}")
	b.app("down", 4, "50m")
	b.autoscale("down", onHalfCPU, "behavior: {scaleDown: {stabilizationWindowSeconds: 40}}")
	b.app("default", 4, "10m")
	b.autoscale("default", onHalfCPU)
	b.app("implied", 4, "10m")
	b.autoscale("implied", onHalfCPU, "behavior: {}")
	b.run(2)
	b.run(2)
	b.set(load{app: "down", resource: "cpu", amount: "25m"})
	b.run(2)
	b.run(1)
	b.run(12)
	b.run(4)
}

func autoscalerSharedLoad(b *bench) {
	b.addNode("a", "8")
	web := newDeployment("web", 1)
	web.Spec.Template.Spec.Containers[0].Resources.Requests = resources("cpu", "100m")
	must(b.deployments().Create(b.ctx, web, createOpts))
	b.await("a ready pod", func() bool { return must(b.deployments().Get(b.ctx, "web", getOpts)).Status.ReadyReplicas == 1 })
	time.Sleep(autoscalerPeriod / 2)
	b.set(load{app: "web", resource: "cpu", amount: "300m", total: true})
	b.autoscale("web", onHalfCPU, shrinksSoon)
	b.run(5)
	b.set(load{app: "web", resource: "cpu", amount: "90m", total: true})
	b.run(2)
	b.notef("ready: %d", must(b.deployments().Get(b.ctx, "web", getOpts)).Status.ReadyReplicas)
}

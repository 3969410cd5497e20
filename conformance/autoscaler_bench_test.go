package conformance

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	typedautoscalingv2 "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

const autoscalerPeriod = 15 * time.Second

// A bench runs several autoscalers side by side, since each sync takes a real one 15 s. They start
// together, and the scenario acts and looks halfway between two syncs. It notes every status written.
type bench struct {
	*session
	set     func(load)
	waiting []*autoscalingv2.HorizontalPodAutoscaler
	names   []string
	changes watch.Interface
	noted   map[string]string
	started time.Time
	periods int
}

func onBench(run func(*bench)) func(*session) {
	return func(s *session) {
		b := &bench{session: s, set: s.serveMetrics(), noted: map[string]string{}}
		b.changes = must(b.autoscalers().Watch(s.ctx, listOpts))
		defer b.changes.Stop()
		run(b)
		for _, name := range b.names {
			s.notef("events of %s", name)
			s.events("HorizontalPodAutoscaler", name)
		}
		for i, line := range s.lines {
			s.lines[i] = rivals.ReplaceAllStringFunc(line, func(list string) string {
				return fmt.Sprint("HPAs: ", slices.Sorted(strings.FieldsSeq(rivals.FindStringSubmatch(list)[1])))
			})
		}
		s.lines = slices.Compact(s.lines)
	}
}

// rivals matches a list that a real controller gives in the order of a map.
var rivals = regexp.MustCompile(`HPAs: \[(.*)\]`)

func (b *bench) autoscalers() typedautoscalingv2.HorizontalPodAutoscalerInterface {
	return b.client.AutoscalingV2().HorizontalPodAutoscalers(b.ns)
}

// autoscale prepares an autoscaler of the Deployment of its name, for the next run to create. The fields are of its spec, in YAML.
func (b *bench) autoscale(name string, fields ...string) {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: named(name)}
	hpa.Spec.MaxReplicas, hpa.Spec.ScaleTargetRef = 20, autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name}
	check(yaml.UnmarshalStrict([]byte("{"+strings.Join(fields, ", ")+"}"), &hpa.Spec))
	b.waiting = append(b.waiting, hpa)
}

// target makes a Deployment that is paused, so that it has a scale and makes no pods.
func (b *bench) target(name string, replicas int32) {
	d := newDeployment(name, replicas)
	d.Spec.Paused = true
	must(b.deployments().Create(b.ctx, d, createOpts))
}

// replica makes a pod that no scheduler takes. Unless it is changed, it asks for 100m and 100Mi and has been ready for an hour.
func (b *bench) replica(name, appName string, changes ...func(*corev1.Pod)) {
	pod, since := newPod(name, appName, ""), metav1.NewTime(time.Now().Add(-time.Hour))
	pod.Spec.SchedulerName, pod.Spec.Containers[0].Resources.Requests = "nobody", resources("cpu", "100m", "memory", "100Mi")
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &since, ContainerStatuses: []corev1.ContainerStatus{runningStatus("main")},
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: since}}}
	for _, change := range changes {
		change(pod)
	}
	status := must(json.Marshal(map[string]corev1.PodStatus{"status": pod.Status}))
	must(b.pods().Create(b.ctx, pod, createOpts))
	must(b.pods().Patch(b.ctx, name, types.MergePatchType, status, patchOpts, "status"))
}

func runningStatus(container string) corev1.ContainerStatus {
	return corev1.ContainerStatus{Name: container, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}
}

// app makes a target and its pods, each of which uses so much CPU.
func (b *bench) app(name string, replicas int32, cpu string, changes ...func(*corev1.Pod)) {
	b.target(name, replicas)
	for i := range replicas {
		b.replica(fmt.Sprint(name, i), name, changes...)
	}
	b.set(load{app: name, resource: "cpu", amount: cpu})
}

func (b *bench) rescale(name string, replicas int) {
	must(b.deployments().Patch(b.ctx, name, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas), patchOpts))
}

// run lets so many syncs pass.
func (b *bench) run(periods int) {
	for _, hpa := range b.waiting {
		must(b.autoscalers().Create(b.ctx, hpa, createOpts))
		b.names = append(b.names, hpa.Name)
	}
	if b.waiting = nil; b.started.IsZero() {
		b.started = time.Now()
	}
	b.periods += periods
	end, lines := time.After(time.Until(b.started.Add(time.Duration(b.periods)*autoscalerPeriod+autoscalerPeriod/2))), map[string][]string{}
	for open := true; open; {
		select {
		case change := <-b.changes.ResultChan():
			hpa := change.Object.(*autoscalingv2.HorizontalPodAutoscaler)
			if text := describeAutoscaler(&hpa.Status); len(hpa.Status.Conditions) > 0 && text != b.noted[hpa.Name] {
				lines[hpa.Name], b.noted[hpa.Name] = append(lines[hpa.Name], hpa.Name+": "+text), text
			}
		case <-end:
			open = false
		}
	}
	b.notef("by sync %d", b.periods)
	for _, name := range b.names {
		b.lines = append(b.lines, lines[name]...)
	}
}

func describeAutoscaler(status *autoscalingv2.HorizontalPodAutoscalerStatus) string {
	text := fmt.Sprintf("%d, wants %d, has scaled %t, observed %d\n  %s", status.CurrentReplicas, status.DesiredReplicas,
		status.LastScaleTime != nil, ptr.Deref(status.ObservedGeneration, 0), must(json.Marshal(append([]autoscalingv2.MetricStatus{}, status.CurrentMetrics...))))
	for _, c := range status.Conditions {
		text += fmt.Sprintf("\n  %s %s %s: %s", c.Type, c.Status, c.Reason, c.Message)
	}
	return text
}

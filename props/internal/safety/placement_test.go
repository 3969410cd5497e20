package safety_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

// A bed is a cluster under all the invariants, in which a test plays a broken actor.
type bed struct {
	*testing.T
	*sim.Cluster
}

func newBed(t *testing.T, opts ...sim.Option) bed {
	c, err := sim.New(append(opts, sim.WithNodes(3, sim.Capacity("cpu", "2")), sim.WithInvariants(props.Invariants()...))...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return bed{t, c}
}

func (b bed) must(err error) {
	b.Helper()
	require.NoError(b, err)
}

func (b bed) ok(_ any, err error) {
	b.Helper()
	b.must(err)
}

// expect wants one violation that has the text or, for "", none.
func (b bed) expect(text string) {
	b.Helper()
	violations := b.Violations()
	if text == "" {
		require.Empty(b, fmt.Sprint(violations)[2:])
		return
	}
	require.Len(b, violations, 1)
	require.Contains(b, violations[0].String(), text)
}

func (b bed) patchNode(name, patch string) {
	b.ok(b.Client().CoreV1().Nodes().Patch(b.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}))
}

func (b bed) addWaiting(name string, edit func(*corev1.PodSpec)) {
	pod := sim.Pod(name, sim.Labeled("app", "web"))
	pod.Spec.SchedulerName = "mine"
	edit(&pod.Spec)
	b.must(b.Add(pod))
}

func (b bed) bind(pod, node string) {
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: pod}, Target: corev1.ObjectReference{Name: node}}
	b.must(b.ClientFor("mine").CoreV1().Pods("default").Bind(b.Context(), binding, metav1.CreateOptions{}))
}

func TestASchedulerThatBindsWronglyIsCaught(t *testing.T) {
	cpu := func(n string) corev1.ResourceRequirements {
		return corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(n)}}
	}
	web := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
	terms := []corev1.PodAffinityTerm{{LabelSelector: web, TopologyKey: corev1.LabelTopologyZone}}
	// Two like pods are bound, the first to node-1 and the second to node.
	for _, test := range []struct {
		want, node, patch string
		edit              func(*corev1.PodSpec)
	}{
		{"no-node-overfilled: Node node-1: mine bound pod b, so its pods request 3 cpu, and it has 2", "node-1", "", func(s *corev1.PodSpec) { s.Containers[0].Resources = cpu("1500m") }},
		{"", "node-1", "", func(s *corev1.PodSpec) {
			s.Containers[0].Resources, s.InitContainers = cpu("1"), []corev1.Container{{Name: "i", Image: "i", Resources: cpu("1")}}
		}},
		{"request 4 cpu", "node-1", "", func(s *corev1.PodSpec) {
			s.Containers[0].Resources, s.InitContainers = cpu("1"), []corev1.Container{{Name: "i", Image: "i", Resources: cpu("1"), RestartPolicy: ptr.To(corev1.ContainerRestartPolicyAlways)}}
		}},
		{"no-binding-against-filter: Pod default/b: mine bound it to node-2, although the node is cordoned", "node-2", `{"spec":{"unschedulable":true}}`, func(*corev1.PodSpec) {}},
		{"taint k:NoSchedule", "node-2", `{"spec":{"taints":[{"key":"k","effect":"NoSchedule"}]}}`, func(*corev1.PodSpec) {}},
		{"", "node-2", `{"spec":{"taints":[{"key":"k","effect":"PreferNoSchedule"}]}}`, func(*corev1.PodSpec) {}},
		{"no such node", "node-9", "", func(*corev1.PodSpec) {}},
		{"node selector", "node-2", "", func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{corev1.LabelHostname: "node-1"} }},
		{"pod a has host port 80", "node-1", "", func(s *corev1.PodSpec) {
			s.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
		}},
		{"its anti-affinity", "node-1", "", func(s *corev1.PodSpec) {
			s.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
		}},
		{"no pod that its affinity asks for", "node-2", "", func(s *corev1.PodSpec) {
			s.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
		}},
		{"skew of more than 1", "node-1", "", func(s *corev1.PodSpec) {
			s.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: corev1.LabelHostname, LabelSelector: web, WhenUnsatisfiable: corev1.DoNotSchedule}}
		}},
	} {
		t.Run(test.want, func(t *testing.T) {
			b := newBed(t)
			if test.patch != "" {
				b.patchNode(test.node, test.patch)
			}
			b.addWaiting("a", test.edit)
			b.addWaiting("b", test.edit)
			b.bind("a", "node-1")
			b.bind("b", test.node)
			b.must(b.Settle())
			b.expect(test.want)
		})
	}
}

func TestABindingAwayFromItsVolumeIsCaught(t *testing.T) {
	b := newBed(t)
	b.must(b.Add(sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "1Gi"))))
	b.must(b.Settle())
	db := b.Pods()[0]
	b.addWaiting("a", func(s *corev1.PodSpec) { s.Volumes = db.Spec.Volumes[:1] })
	b.bind("a", map[bool]string{true: "node-2", false: "node-1"}[db.Spec.NodeName == "node-1"])
	b.expect("the volume of claim data-db-0 cannot be reached")
}

func TestABindingMayLoseARaceButOnlyForAMoment(t *testing.T) {
	for wait, want := range map[time.Duration]string{time.Second: "", time.Minute: "cordoned"} {
		b := newBed(t)
		b.addWaiting("a", func(*corev1.PodSpec) {})
		b.patchNode("node-1", `{"spec":{"unschedulable":true}}`)
		b.must(b.Advance(wait))
		b.bind("a", "node-1")
		b.expect(want)
	}
}

func TestOnlyAKubeletThatStartsTooManyOverfillsANode(t *testing.T) {
	for want, opts := range map[string][]sim.Option{"": nil, "user started pod b, so its pods request 3 cpu": {sim.WithAPIOnly()}} {
		b := newBed(t, opts...)
		b.must(b.Add(sim.Node("small", sim.Capacity("cpu", "2")), sim.Pod("huge", sim.Ready, sim.OnNode("node-2"), sim.Requests("cpu", "9"))))
		for _, name := range []string{"a", "b"} {
			b.must(b.Add(sim.Pod(name, sim.OnNode("small"), sim.Requests("cpu", "1500m"))))
			if opts != nil {
				b.patchStatus(name, `{"phase":"Running"}`)
			}
		}
		b.must(b.Settle())
		b.expect(want)
	}
}

func TestEnforcingLateCountsWhatIsThere(t *testing.T) {
	c, err := sim.New(sim.WithNodes(1, sim.Capacity("pods", "1")), sim.WithObjects(sim.Pod("old", sim.Ready, sim.OnNode("node-1"))))
	require.NoError(t, err)
	defer c.Close()
	b := bed{t, c}
	b.addWaiting("a", func(*corev1.PodSpec) {})
	b.must(c.Enforce(props.Invariants()...))
	b.bind("a", "node-1")
	b.expect("request 2 pods, and it has 1")
}

//nolint:staticcheck // Endpoints are deprecated, but still served
package sim_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func backendNames(pods []corev1.Pod) (names []string) {
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return names
}

// addressed returns the nth fixture pod of app=web, on a node that does not exist.
func addressed(n int, state sim.PodState) *corev1.Pod {
	pod := sim.Pod(fmt.Sprint("p", n), state, sim.Labeled("app", "web"), sim.OnNode("elsewhere"))
	pod.Status.PodIP = fmt.Sprintf("10.1.%d.%d", n/250, n%250+1)
	return pod
}

func patchService(t *testing.T, c *sim.Cluster, name, patch string) *corev1.Service {
	t.Helper()
	_, err := c.Client().CoreV1().Services("default").Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Settle())
	return sim.Get[*corev1.Service](c, name)
}

func TestBackendsFallBackToTerminatingPods(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Settle())
		require.Equal(t, []string{"p0"}, backendNames(c.Backends("web")))
		require.NoError(t, c.Client().Tracker().Delete(corev1.SchemeGroupVersion.WithResource("pods"), "default", "p0"))
		require.NoError(t, c.Settle())
		require.Equal(t, []string{"p2"}, backendNames(c.Backends("default/web")))
		require.Empty(t, c.Backends("headless"))
		require.Empty(t, c.Backends("absent"))
		require.Empty(t, c.Backends("kubernetes"))
		require.Empty(t, c.Warnings())
	}, sim.WithObjects(addressed(0, sim.Ready), addressed(1, sim.Unready), addressed(2, sim.Terminating), addressed(3, sim.Failed), sim.Service("web"),
		&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "headless"}, Spec: corev1.ServiceSpec{ClusterIP: "None", Selector: map[string]string{"app": "web"}}}))
}

func TestBackendsFollowADeployment(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		named := sim.Service("named", sim.Labeled("app", "web"))
		named.Spec.Ports[0].TargetPort = intstr.FromString("absent")
		require.NoError(t, c.Add(sim.Deployment("web", 3), sim.Service("web"), named))
		require.NoError(t, c.Advance(100*time.Millisecond))
		require.Empty(t, c.Backends("web"))
		require.NoError(t, c.Settle())
		require.Len(t, c.Backends("web"), 3)
		require.Equal(t, c.Pods(), c.Backends("web"))
		require.Empty(t, c.Backends("named"))
	}, sim.WithNodes(2), sim.WithoutControllers(reactors.EndpointsController))
}

func TestServiceRefusesNonsense(t *testing.T) {
	require.PanicsWithValue(t, `sim.Service("web"): Image does not apply to a Service`, func() { sim.Service("web", sim.Image("a")) })
}

// The controllers look only at what changed. This compares them with a look at everything.
func TestEndpointsKeepUpWithChurn(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		random, tracker, refuse := rand.New(rand.NewPCG(1, 2)), c.Client().Tracker(), false
		require.NoError(t, c.Admit(reactors.Validating("flaky", func(r *reactors.Request[*unstructured.Unstructured]) error {
			if refuse && r.Actor != "user" && random.IntN(2) == 0 {
				return errors.New("not now")
			}
			return nil
		})))
		svc := sim.Service("web")
		svc.Spec.Ports[0].TargetPort = intstr.FromString("http")
		require.NoError(t, c.Add(svc))
		for round := range 30 {
			for range 1 + random.IntN(60) {
				pod := addressed(random.IntN(400), []sim.PodState{sim.Ready, sim.Ready, sim.Unready, sim.Terminating}[random.IntN(4)])
				pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: 8080 + random.Int32N(6)/5}}
				if _ = tracker.Delete(corev1.SchemeGroupVersion.WithResource("pods"), "default", pod.Name); random.IntN(5) > 0 {
					require.NoError(t, tracker.Add(pod))
				}
			}
			refuse = round%3 == 0
			require.NoError(t, c.Settle())
			refuse = false
			require.NoError(t, c.Advance(time.Second))
			requireEndpointsMatchPods(t, c)
		}
	})
}

func requireEndpointsMatchPods(t *testing.T, c *sim.Cluster) {
	t.Helper()
	ready, unready, terminating := c.Pods(sim.Ready), c.Pods(sim.Unready), c.Pods(sim.Terminating)
	wantSliced, wantListed, sliced, listed := map[string]int{}, map[string]int{}, map[string]int{}, map[string]int{}
	for state, pods := range [][]corev1.Pod{ready, unready, terminating} {
		for _, pod := range pods {
			text := fmt.Sprint(pod.UID, pod.Spec.Containers[0].Ports[0].ContainerPort, state == 0)
			if wantSliced[text]++; state < 2 {
				wantListed[text]++
			}
		}
	}
	for _, slice := range sim.List[*discoveryv1.EndpointSlice](c) {
		require.LessOrEqual(t, len(slice.Endpoints), 100)
		for _, e := range slice.Endpoints {
			sliced[fmt.Sprint(e.TargetRef.UID, *slice.Ports[0].Port, *e.Conditions.Ready)]++
		}
	}
	for _, subset := range sim.Get[*corev1.Endpoints](c, "web").Subsets {
		for i, address := range append(subset.Addresses, subset.NotReadyAddresses...) {
			listed[fmt.Sprint(address.TargetRef.UID, subset.Ports[0].Port, i < len(subset.Addresses))]++
		}
	}
	require.Equal(t, wantSliced, sliced)
	require.Equal(t, wantListed, listed)
}

func TestTruncatedEndpointsPreferReadyPods(t *testing.T) {
	objects := []runtime.Object{sim.Service("web")}
	for n := range 1100 {
		objects = append(objects, addressed(n, []sim.PodState{sim.Unready, sim.Ready}[min(1, n/200)]))
	}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Settle())
		subset := sim.Get[*corev1.Endpoints](c, "web").Subsets[0]
		require.Equal(t, []int{900, 100}, []int{len(subset.Addresses), len(subset.NotReadyAddresses)})
	}, sim.WithObjects(objects...))
}

func TestFixtureEndpointsStayUntilSomethingChanges(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: "default", Name: "web"}
	endpoints := &corev1.Endpoints{ObjectMeta: meta, Subsets: []corev1.EndpointSubset{{Addresses: []corev1.EndpointAddress{{IP: "192.0.2.1"}}}}}
	slice := &discoveryv1.EndpointSlice{ObjectMeta: meta, Endpoints: []discoveryv1.Endpoint{{}}, Ports: []discoveryv1.EndpointPort{{}}}
	slice.Labels = map[string]string{discoveryv1.LabelServiceName: "web", discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io"}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Advance(time.Hour))
		require.Equal(t, endpoints.Subsets, sim.Get[*corev1.Endpoints](c, "web").Subsets)
		require.Equal(t, slice.Endpoints, sim.Get[*discoveryv1.EndpointSlice](c, "web").Endpoints)
		require.Len(t, c.Warnings(), 1)
		require.Equal(t, "status.podIP", c.Warnings()[0].Field)

		require.NoError(t, c.Add(addressed(0, sim.Ready)))
		require.NoError(t, c.Settle())
		require.Equal(t, "10.1.0.1", sim.Get[*corev1.Endpoints](c, "web").Subsets[0].Addresses[0].IP)
		require.Equal(t, []string{"p0"}, backendNames(c.Backends("web")))
	}, sim.WithObjects(endpoints, slice, sim.Service("web"), sim.Pod("web", sim.Ready), &corev1.Service{}, &corev1.Endpoints{}))
}

func balanced(name string) *corev1.Service {
	svc := sim.Service(name)
	svc.Spec.Type = corev1.ServiceTypeLoadBalancer
	return svc
}

func serviceEvents(c *sim.Cluster, name string) (lines []string) {
	for _, e := range sim.List[*corev1.Event](c) {
		if e.InvolvedObject.Name == name {
			lines = append(lines, e.Reason+": "+e.Message)
		}
	}
	return lines
}

func TestLoadBalancerLifecycle(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(balanced("web")))
		require.NoError(t, c.Settle())
		svc := sim.Get[*corev1.Service](c, "web")
		require.Equal(t, []corev1.LoadBalancerIngress{{IP: "198.18.0.1", IPMode: ptr.To(corev1.LoadBalancerIPModeVIP)}}, svc.Status.LoadBalancer.Ingress)
		require.Equal(t, []string{"service.kubernetes.io/load-balancer-cleanup"}, svc.Finalizers)

		svc = patchService(t, c, "web", `{"spec":{"type":"ClusterIP"}}`)
		require.Empty(t, svc.Status.LoadBalancer.Ingress)
		require.Empty(t, svc.Finalizers)
		require.ElementsMatch(t, []string{
			"EnsuringLoadBalancer: Ensuring load balancer", "EnsuredLoadBalancer: Ensured load balancer", "Type: LoadBalancer -> ClusterIP",
			"DeletingLoadBalancer: Deleting load balancer", "DeletedLoadBalancer: Deleted load balancer",
		}, serviceEvents(c, "web"))

		require.Equal(t, "198.18.0.2", patchService(t, c, "web", `{"spec":{"type":"LoadBalancer"}}`).Status.LoadBalancer.Ingress[0].IP)
		require.NoError(t, c.Client().CoreV1().Services("default").Delete(t.Context(), "web", metav1.DeleteOptions{}))
		require.NotNil(t, sim.Get[*corev1.Service](c, "web"))
		require.NoError(t, c.Settle())
		require.Nil(t, sim.Get[*corev1.Service](c, "web"))
	})
}

func TestLoadBalancersOfOthersAreLeftAlone(t *testing.T) {
	given, classed, asking := balanced("given"), balanced("classed"), balanced("asking")
	given.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "198.18.0.1"}}
	classed.Spec.LoadBalancerClass, asking.Spec.LoadBalancerIP = ptr.To("example.com/mine"), "198.18.0.1"
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(classed, asking, balanced("web")))
		require.NoError(t, c.Settle())
		for _, svc := range []*corev1.Service{given, classed} {
			require.Equal(t, svc.Status, sim.Get[*corev1.Service](c, svc.Name).Status)
			require.Empty(t, sim.Get[*corev1.Service](c, svc.Name).Finalizers)
			require.Empty(t, serviceEvents(c, svc.Name))
		}
		require.Equal(t, "198.18.0.2", sim.Get[*corev1.Service](c, "web").Status.LoadBalancer.Ingress[0].IP)
		require.Contains(t, serviceEvents(c, "asking"),
			`SyncLoadBalancerFailed: Error syncing load balancer: failed to ensure load balancer: the address "198.18.0.1" is not available`)
		require.Equal(t, "192.0.2.7", patchService(t, c, "asking", `{"spec":{"loadBalancerIP":"192.0.2.7"}}`).Status.LoadBalancer.Ingress[0].IP)
	}, sim.WithObjects(given))
}

// BenchmarkService brings up one Deployment, without a Service and with one, and replaces a hundred of its pods in turn.
func BenchmarkService(b *testing.B) {
	for _, pods := range []int{1_500, 15_000} {
		for _, selected := range []string{"other", "web"} {
			b.Run(fmt.Sprintf("pods=%d/selects=%s", pods, selected), func(b *testing.B) {
				for b.Loop() {
					c, err := sim.New(sim.WithNodes(pods / 30))
					require.NoError(b, err)
					require.NoError(b, c.Add(sim.Deployment("web", pods), sim.Service(selected)))
					require.NoError(b, c.Settle())
					for node := range 50 {
						for _, pod := range c.Pods(sim.OnNode(fmt.Sprint("node-", node+1)))[:2] {
							require.NoError(b, c.Client().CoreV1().Pods("default").Delete(b.Context(), pod.Name, metav1.DeleteOptions{}))
							require.NoError(b, c.Settle())
						}
					}
					c.Close()
				}
			})
		}
	}
}

package conformance

import (
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

const (
	metricsPath = "/apis/metrics.k8s.io/v1beta1"
	metricsPort = 17050 // on loopback, so the real API server must run on this machine
)

// A load is what the containers of an app use.
type load struct {
	app, container string // the second is empty for all
	resource       corev1.ResourceName
	amount         string
	total          bool // the ready pods share it
}

// A metricsMock stands in for metrics-server on a real cluster, whose kubelets measure nothing.
type metricsMock struct {
	*session
	mu    sync.Mutex
	loads []load
}

// serveMetrics gives a real cluster a metrics API until the scenario ends. It returns the way to set a load on either sort of cluster.
func (s *session) serveMetrics() func(load) {
	if s.script != nil {
		return s.scriptLoad
	}
	m, mux := &metricsMock{session: s}, http.NewServeMux()
	mux.HandleFunc(metricsPath, func(w http.ResponseWriter, _ *http.Request) {
		sendJSON(w, metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: "metrics.k8s.io/v1beta1",
			APIResources: []metav1.APIResource{{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"get", "list"}}}})
	})
	mux.HandleFunc(metricsPath+"/namespaces/{namespace}/pods", m.list)
	server := &httptest.Server{Listener: must(net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(metricsPort))), Config: &http.Server{Handler: mux}, TLS: &tls.Config{}}
	server.StartTLS()
	s.t.Cleanup(server.Close)

	service := &corev1.Service{ObjectMeta: named("metrics"), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1"}}
	must(s.client.CoreV1().Services(s.ns).Create(s.ctx, service, createOpts))
	registry := s.dynamic.Resource(schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"})
	registered := must(registry.Create(s.ctx, loose([]byte(`{"apiVersion":"apiregistration.k8s.io/v1","kind":"APIService","metadata":{"name":"v1beta1.metrics.k8s.io"},
		"spec":{"group":"metrics.k8s.io","version":"v1beta1","groupPriorityMinimum":100,"versionPriority":100,"insecureSkipTLSVerify":true,
		"service":{"namespace":"`+s.ns+`","name":"metrics","port":`+strconv.Itoa(metricsPort)+`}}}`)), createOpts))
	s.t.Cleanup(func() { _ = registry.Delete(s.ctx, registered.GetName(), deleteOpts) })
	s.await("the metrics API", func() bool {
		return s.client.CoreV1().RESTClient().Get().AbsPath(metricsPath, "namespaces", s.ns, "pods").Do(s.ctx).Error() == nil
	})
	return func(l load) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.loads = append(m.loads, l)
	}
}

func (s *session) scriptLoad(l load) {
	behavior := kubeletsim.Uses(l.resource, l.amount)
	if l.total {
		behavior = kubeletsim.UsesInTotal(l.resource, l.amount)
	}
	if l.container != "" {
		behavior = behavior.In(l.container)
	}
	check(s.script(sim.Labeled("app", l.app), behavior))
}

func sendJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}

type mockContainer struct {
	Name  string              `json:"name"`
	Usage corev1.ResourceList `json:"usage"`
}

type mockPod struct {
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Timestamp  metav1.Time       `json:"timestamp"`
	Window     metav1.Duration   `json:"window"`
	Containers []mockContainer   `json:"containers"`
}

// list reports the running containers of the selected pods.
func (m *metricsMock) list(w http.ResponseWriter, r *http.Request) {
	pods, err := m.client.CoreV1().Pods(r.PathValue("namespace")).List(r.Context(), metav1.ListOptions{LabelSelector: r.URL.Query().Get("labelSelector")})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	list := struct {
		metav1.TypeMeta
		Items []mockPod `json:"items"`
	}{TypeMeta: metav1.TypeMeta{APIVersion: "metrics.k8s.io/v1beta1", Kind: "PodMetricsList"}}
	ready := len(slices.DeleteFunc(slices.Clone(pods.Items), func(p corev1.Pod) bool { return !podstate.Healthy(&p) }))
	for _, pod := range pods.Items {
		item := mockPod{Metadata: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}, Timestamp: metav1.Now(), Window: metav1.Duration{Duration: 20 * time.Second}}
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if status.State.Running != nil {
				item.Containers = append(item.Containers, mockContainer{status.Name, m.usage(pod.Labels["app"], status.Name, ready)})
			}
		}
		if len(item.Containers) > 0 {
			list.Items = append(list.Items, item)
		}
	}
	sendJSON(w, list)
}

func (m *metricsMock) usage(app, container string, ready int) corev1.ResourceList {
	m.mu.Lock()
	defer m.mu.Unlock()
	usage := corev1.ResourceList{}
	for _, l := range m.loads {
		if l.app != app || l.container != "" && l.container != container {
			continue
		}
		amount := resource.MustParse(l.amount)
		if l.total {
			amount = *resource.NewMilliQuantity(amount.MilliValue()/int64(max(ready, 1)), amount.Format)
		}
		usage[l.resource] = amount
	}
	return usage
}

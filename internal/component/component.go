// Package component says what package sim needs of the control plane, the scheduler and the kubelets.
// Their packages thus export only what users write, which is here a type parameter, and a Start function.
package component

import (
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/fault"
	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/podscript"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A Config is what a component is started with.
type Config struct {
	Engine      *engine.Engine
	Delays      Delays
	APIOnly     bool
	Without     []string // names of controllers
	KeepActions bool
}

// Delays are those of sim.Delays, with the defaults filled in.
type Delays struct{ Controller, Scheduler, Binding, Kubelet, ContainerStart time.Duration }

// Doors make clients whose calls are made as an actor.
type Doors interface {
	NewClient(actor string) (*fake.Clientset, error)
	Attach(actor string, client clienttesting.FakeClient) error
	// Transport works in memory.
	Transport(actor string) http.RoundTripper
	// Handler refuses requests that do not bear the token.
	Handler(actor, token string) http.Handler
}

// A ControlPlane is the API server and the controllers. All but its doors need the engine's lock.
type ControlPlane[Hook, Controller, Watch any] interface {
	Doors
	// During returns doors whose clients die with life.
	During(life *fault.Life) Doors
	// Faults returns those that its clients meet.
	Faults() *fault.Set

	Admit(hooks []Hook) error
	AddController(name string, controller Controller, watches []Watch) error
	RetireDefaultClass()
}

// A Scheduler needs the engine's lock.
type Scheduler[Plugin any] interface {
	Extend(plugins []Plugin) error
	Examiner() forecast.Scheduler
}

// Kubelets are those of every node. They need the engine's lock.
type Kubelets[Behavior any] interface {
	AddNode(node *corev1.Node) error
	Register(node *corev1.Node) error
	RemoveNode(name string) error
	StopKubelet(node string) error
	StartKubelet(node string) error
	Reboot(node string, downtime time.Duration) error
	SetSystemUsage(node string, name corev1.ResourceName, quantity resource.Quantity) error
	AddStaticPod(node string, manifest *corev1.Pod) error
	RemoveStaticPod(node string, manifest *corev1.Pod) error

	AddScript(pods podscript.Selection, behaviors []Behavior) error
	IdleScripts() []engine.Warning
	Crash(pod store.Key) (crashed bool)
	Exec(pod store.Key, container string, command []string) (stdout, stderr string, err error)
	Lingers(pod *corev1.Pod) (stillRuns func() bool)
	Forecaster() forecast.Kubelets
}

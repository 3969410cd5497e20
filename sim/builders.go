package sim

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// An ObjectOption changes what a builder returns. For anything that no option
// sets, change the returned object: it is an ordinary one.
//
// Like regexp.MustCompile, a builder panics on an argument that makes no sense,
// such as a pod's state given to a Deployment.
type ObjectOption interface{ build(*blueprint) error }

type buildFunc func(*blueprint) error

func (f buildFunc) build(b *blueprint) error { return f(b) }

// A blueprint collects the options of one builder.
type blueprint struct {
	kind    string
	meta    metav1.ObjectMeta
	spec    corev1.PodSpec
	state   PodState
	age     *time.Duration
	labeled bool // by an option
}

const appLabel = "app"

func newBlueprint(kind, name string, opts []ObjectOption) *blueprint {
	b := &blueprint{
		kind: kind,
		meta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault, Labels: map[string]string{appLabel: name}},
		spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "example.com/app:1"}}},
	}
	for _, opt := range opts {
		if opt == nil {
			b.fail(errors.New("an option is nil"))
		}
		if err := opt.build(b); err != nil {
			b.fail(err)
		}
	}
	if b.age != nil {
		b.meta.CreationTimestamp = metav1.Unix(kinds.Epoch().Add(-*b.age).Unix(), 0)
		b.meta.Annotations = map[string]string{kinds.AsOfAnnotation: kinds.Epoch().Format(time.RFC3339)}
	}
	return b
}

func (b *blueprint) fail(err error) { panic(fmt.Sprintf("sim.%s(%q): %v", b.kind, b.meta.Name, err)) }

// only refuses an option to the builders that it is not for.
func (b *blueprint) only(option string, builders ...string) error {
	if !slices.Contains(builders, b.kind) {
		return fmt.Errorf("%s does not apply to a %s", option, b.kind)
	}
	return nil
}

func (b *blueprint) onlyWithPods(option string) error {
	return b.only(option, "Pod", "Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "Job", "CronJob")
}

func (b *blueprint) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: maps.Clone(b.meta.Labels)}
}

func (b *blueprint) template() corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(b.meta.Labels)}, Spec: b.spec}
}

func (b *blueprint) count(n int) *int32 {
	if n < 0 || n > math.MaxInt32 {
		b.fail(fmt.Errorf("%d is not a replica count", n))
	}
	replicas := int32(n)
	return &replicas
}

// Deployment returns a Deployment in the default namespace, whose pods have one
// container and the label app=name.
func Deployment(name string, replicas int, opts ...ObjectOption) *appsv1.Deployment {
	b := newBlueprint("Deployment", name, opts)
	return &appsv1.Deployment{ObjectMeta: b.meta, Spec: appsv1.DeploymentSpec{Replicas: b.count(replicas), Selector: b.selector(), Template: b.template()}}
}

// ReplicaSet returns a ReplicaSet with pods like those of [Deployment].
func ReplicaSet(name string, replicas int, opts ...ObjectOption) *appsv1.ReplicaSet {
	b := newBlueprint("ReplicaSet", name, opts)
	return &appsv1.ReplicaSet{ObjectMeta: b.meta, Spec: appsv1.ReplicaSetSpec{Replicas: b.count(replicas), Selector: b.selector(), Template: b.template()}}
}

// DaemonSet returns a DaemonSet with pods like those of [Deployment].
func DaemonSet(name string, opts ...ObjectOption) *appsv1.DaemonSet {
	b := newBlueprint("DaemonSet", name, opts)
	return &appsv1.DaemonSet{ObjectMeta: b.meta, Spec: appsv1.DaemonSetSpec{Selector: b.selector(), Template: b.template()}}
}

// Budget returns a PodDisruptionBudget over the pods with the label app=name.
// It takes the options [InNamespace] and [Labeled], whose labels it then selects instead.
func Budget(name string, limit BudgetLimit, opts ...ObjectOption) *policyv1.PodDisruptionBudget {
	b := newBlueprint("Budget", name, opts)
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: b.meta, Spec: policyv1.PodDisruptionBudgetSpec{Selector: b.selector()}}
	if limit.isMinimum {
		budget.Spec.MinAvailable = &limit.value
	} else {
		budget.Spec.MaxUnavailable = &limit.value
	}
	return budget
}

// A BudgetLimit is the rule of a [Budget].
type BudgetLimit struct {
	value     intstr.IntOrString
	isMinimum bool
}

// MinAvailable is a budget's least number, or percentage such as "50%", of healthy pods.
func MinAvailable[T int | string](value T) BudgetLimit {
	return BudgetLimit{intstr.Parse(fmt.Sprint(value)), true}
}

// MaxUnavailable is a budget's greatest number, or percentage such as "25%", of unhealthy pods.
func MaxUnavailable[T int | string](value T) BudgetLimit {
	return BudgetLimit{intstr.Parse(fmt.Sprint(value)), false}
}

// Requests has the container ask for a resource: Requests("cpu", "500m"). An extended
// resource or huge pages also get that limit, as Kubernetes demands.
func Requests(name corev1.ResourceName, quantity string) ObjectOption {
	return buildFunc(func(b *blueprint) error {
		amount, err := parseQuantity("Requests", name, quantity)
		if err != nil {
			return err
		}
		resources := &b.spec.Containers[0].Resources
		if resources.Requests == nil {
			resources.Requests = corev1.ResourceList{}
		}
		resources.Requests[name] = amount
		if strings.Contains(string(name), "/") || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			if resources.Limits == nil {
				resources.Limits = corev1.ResourceList{}
			}
			resources.Limits[name] = amount
		}
		return b.onlyWithPods("Requests")
	})
}

// Age has the object be d old at the moment when it is stored, as a fixture.
func Age(d time.Duration) ObjectOption {
	return buildFunc(func(b *blueprint) error {
		if b.age = &d; d < 0 {
			return fmt.Errorf("Age(%s): an age must not be negative", d)
		}
		return nil
	})
}

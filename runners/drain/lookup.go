package drain

import (
	"cmp"
	"context"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// How old an answer may be.
const (
	anyAge  time.Duration = math.MaxInt64
	recent                = 10 * time.Second // for a pod that a rule holds
	current time.Duration = 0                // of this poll
)

// lookups holds a drain's answers, so that it asks once for each owner, namespace and claim.
type lookups struct {
	owners  cache[origin, owner]
	budgets cache[string, []budget]
	claims  cache[types.NamespacedName, volumeID]
}

func newLookups() lookups {
	return lookups{cache[origin, owner]{}, cache[string, []budget]{}, cache[types.NamespacedName, volumeID]{}}
}

type cache[K comparable, V any] map[K]answer[V]

type answer[V any] struct {
	value    V
	err      error
	at       time.Time
	failures int // transient ones, in a row
}

// get fetches a value unless it has one that is young enough. A transient failure is kept for its back-off.
func (c cache[K, V]) get(ctx context.Context, d *drain, key K, maxAge time.Duration, fetch func(context.Context) (V, error)) (V, error) {
	a, ok := c[key]
	age := d.now.Sub(a.at)
	if !ok || a.failures == 0 && age > maxAge || a.failures > 0 && age >= backOff(a.failures, longestPause, a.err) {
		a.at = d.now
		if a.value, a.err = call(ctx, d, fetch); a.err != nil && polling.Transient(a.err) {
			a.failures++
		} else {
			a.failures = 0
		}
		c[key] = a
	}
	return a.value, a.err
}

// An owner is what a drain keeps of a pod's controller.
type owner struct {
	missing  bool
	replicas *int32
	nodeName string // of its template
}

func (d *drain) ownerOf(ctx context.Context, pod *corev1.Pod, maxAge time.Duration) (owner, error) {
	if builtInOwner(pod) == "" {
		return owner{}, nil
	}
	key := originOf(pod)
	return d.owners.get(ctx, d, key, maxAge, func(ctx context.Context) (owner, error) {
		found, err := getOwner(ctx, d.client, key)
		if apierrors.IsNotFound(err) {
			return owner{missing: true}, nil
		}
		return found, err
	})
}

func getOwner(ctx context.Context, c kubernetes.Interface, key origin) (owner, error) {
	var opts metav1.GetOptions
	switch key.kind {
	case "ReplicaSet":
		set, err := c.AppsV1().ReplicaSets(key.namespace).Get(ctx, key.name, opts)
		if err != nil {
			return owner{}, err
		}
		return owner{replicas: set.Spec.Replicas, nodeName: set.Spec.Template.Spec.NodeName}, nil
	case "StatefulSet":
		set, err := c.AppsV1().StatefulSets(key.namespace).Get(ctx, key.name, opts)
		if err != nil {
			return owner{}, err
		}
		return owner{replicas: set.Spec.Replicas, nodeName: set.Spec.Template.Spec.NodeName}, nil
	case "ReplicationController":
		rc, err := c.CoreV1().ReplicationControllers(key.namespace).Get(ctx, key.name, opts)
		if err != nil {
			return owner{}, err
		}
		found := owner{replicas: rc.Spec.Replicas}
		if rc.Spec.Template != nil {
			found.nodeName = rc.Spec.Template.Spec.NodeName
		}
		return found, nil
	case "Job":
		job, err := c.BatchV1().Jobs(key.namespace).Get(ctx, key.name, opts)
		if err != nil {
			return owner{}, err
		}
		return owner{nodeName: job.Spec.Template.Spec.NodeName}, nil
	}
	_, err := c.AppsV1().DaemonSets(key.namespace).Get(ctx, key.name, opts)
	return owner{}, err
}

// A budget's selector is parsed only for a pod that has one of its labels, since a namespace may have thousands.
type budget struct {
	object     *policyv1.PodDisruptionBudget
	key, value string // empty if it names no label
	selector   labels.Selector
}

func newBudget(object *policyv1.PodDisruptionBudget) budget {
	if selector := object.Spec.Selector; selector != nil {
		for key, value := range selector.MatchLabels {
			return budget{object: object, key: key, value: value}
		}
	}
	return budget{object: object}
}

func (b *budget) selects(pod *corev1.Pod) bool {
	if b.selector == nil {
		var err error
		if b.selector, err = metav1.LabelSelectorAsSelector(b.object.Spec.Selector); err != nil {
			b.selector = labels.Nothing() // as for the server
		}
	}
	return b.selector.Matches(labels.Set(pod.Labels))
}

// budgetsOf returns the budgets that select the pod.
func (d *drain) budgetsOf(ctx context.Context, pod *corev1.Pod, maxAge time.Duration) (matching []*policyv1.PodDisruptionBudget, err error) {
	all, err := d.budgets.get(ctx, d, pod.Namespace, maxAge, func(ctx context.Context) (all []budget, err error) {
		list, err := d.client.PolicyV1().PodDisruptionBudgets(pod.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		all = make([]budget, len(list.Items))
		for i := range all {
			all[i] = newBudget(&list.Items[i])
		}
		return all, nil
	})
	var key, value string // the label last looked up: most budgets go by the same
	for i := range all {
		b := &all[i]
		if b.key != key {
			key, value = b.key, pod.Labels[b.key]
		}
		if (key == "" || b.value == value) && b.selects(pod) {
			matching = append(matching, b.object)
		}
	}
	return matching, err
}

// classify asks the policy, with the lookups that its rules need. The error is that of
// a lookup on which the verdict rests.
func (d *drain) classify(ctx context.Context, pod *corev1.Pod, maxAge time.Duration) (v Verdict, err error) {
	v = d.policy.classify(Facts{Pod: pod, Now: d.now}, func(need Lookup, f *Facts) {
		if need&LookupOwner != 0 {
			var found owner
			found, f.OwnerErr = d.ownerOf(ctx, pod, maxAge)
			f.OwnerMissing, f.Replicas = found.missing, found.replicas
		}
		if need&LookupBudgets != 0 {
			f.Budgets, f.BudgetsErr = d.budgetsOf(ctx, pod, maxAge)
		}
		err = cmp.Or(f.OwnerErr, f.BudgetsErr)
	})
	if v.Reason != ReasonLookupFailed {
		return v, nil
	}
	return v, err
}

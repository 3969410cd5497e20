package runners

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
)

// maxBatchedPods is several times what a cluster holds. All are built before the first is created.
const maxBatchedPods = 1_000_000

// A PodStrategy returns the i-th pod of a batch, from 0, and any claims to create for it. Each must
// have a name of its own. [CreatePods] calls it on the caller's goroutine, and copies what it returns.
type PodStrategy func(i int) (*corev1.Pod, []*corev1.PersistentVolumeClaim)

// A PodBatch is a number of pods for one namespace.
type PodBatch struct {
	Namespace string // "default" if empty; it replaces that of the strategy's objects
	Count     int
	Strategy  PodStrategy
}

// PodsLike is the strategy of copies of a pod, named NAME-0, NAME-1 and so on. Each gets its own copy of each
// claim, named CLAIM-NAME-0, as the volume CLAIM, which the template's containers can mount.
func PodsLike(template *corev1.Pod, claims ...*corev1.PersistentVolumeClaim) PodStrategy {
	if template == nil || slices.Contains(claims, nil) {
		return nil
	}
	return func(i int) (*corev1.Pod, []*corev1.PersistentVolumeClaim) {
		pod := template.DeepCopy()
		if pod.Name == "" {
			pod.Name = strings.TrimSuffix(pod.GenerateName, "-")
		}
		pod.Name, pod.GenerateName = fmt.Sprintf("%s-%d", pod.Name, i), ""
		var own []*corev1.PersistentVolumeClaim
		for _, claim := range claims {
			volume := corev1.Volume{Name: claim.Name}
			claim = claim.DeepCopy()
			claim.Name += "-" + pod.Name
			volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}
			pod.Spec.Volumes = append(slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name }), volume)
			own = append(own, claim)
		}
		return pod, own
	}
}

// CreatePods creates the batches' pods, each after its claims, with at most [WithConcurrency] calls under way.
// It does not wait for them to start. If a name is taken it creates nothing; at any other
// refusal it stops. It returns the pods that it created, in the batches' order, even on error.
func CreatePods(ctx context.Context, c kubernetes.Interface, batches []PodBatch, opts ...Option) ([]*corev1.Pod, error) {
	config, err := configFor(c, opts, "")
	if err != nil {
		return nil, err
	}
	order, err := newPodOrder(batches)
	if err != nil {
		return nil, fmt.Errorf("runners: %w", err)
	}
	for _, namespace := range order.namespaces {
		if err := validateNames(namespace); err != nil {
			return nil, err
		}
	}
	config = config.fromNow()
	for _, namespace := range order.namespaces {
		if err := config.insist(ctx, func(ctx context.Context) error { return order.checkFree(ctx, c, namespace) }); err != nil {
			return nil, fmt.Errorf("create pods in %s: %w", namespace, err)
		}
	}
	created, chores := make([]*corev1.Pod, len(order.items)), make([]*chore, len(order.items))
	for i, item := range order.items {
		chores[i] = item.chore(c, &created[i])
	}
	err = config.inRounds(ctx, chores, true)
	return slices.DeleteFunc(created, func(pod *corev1.Pod) bool { return pod == nil }), during(err, "create pods")
}

// A podOrder is all that a call of CreatePods is to create.
type podOrder struct {
	items        []orderedPod
	namespaces   []string
	pods, claims nameSet
}

type orderedPod struct {
	pod    *corev1.Pod
	claims []*corev1.PersistentVolumeClaim
}

type nameSet map[types.NamespacedName]bool

func (s nameSet) add(kind, namespace string, obj metav1.Object) error {
	obj.SetNamespace(namespace)
	key := types.NamespacedName{Namespace: namespace, Name: obj.GetName()}
	if problems := validation.IsDNS1123Subdomain(key.Name); len(problems) > 0 {
		return fmt.Errorf("the name %q of a %s: %s", key.Name, kind, problems[0])
	}
	if s[key] {
		return fmt.Errorf("the %s %s comes twice", kind, key)
	}
	s[key] = true
	return nil
}

func newPodOrder(batches []PodBatch) (*podOrder, error) {
	o := &podOrder{pods: nameSet{}, claims: nameSet{}}
	for b, batch := range batches {
		switch {
		case batch.Count < 0 || batch.Count > maxBatchedPods-len(o.items):
			return nil, fmt.Errorf("batch %d: the count (%d) must not be negative, or bring the total over %d", b, batch.Count, maxBatchedPods)
		case batch.Strategy == nil:
			return nil, fmt.Errorf("batch %d: the strategy and its templates must not be nil", b)
		}
		namespace := orDefault(batch.Namespace)
		if batch.Count > 0 && !slices.Contains(o.namespaces, namespace) {
			o.namespaces = append(o.namespaces, namespace)
		}
		for i := range batch.Count {
			pod, claims := batch.Strategy(i)
			if err := o.add(namespace, pod, claims); err != nil {
				return nil, fmt.Errorf("batch %d, pod %d: %w", b, i, err)
			}
		}
	}
	return o, nil
}

func (o *podOrder) add(namespace string, pod *corev1.Pod, claims []*corev1.PersistentVolumeClaim) error {
	if pod == nil || slices.Contains(claims, nil) {
		return errors.New("the strategy returned nil")
	}
	item := orderedPod{pod: pod.DeepCopy()}
	for i, claim := range claims {
		item.claims = append(item.claims, claim.DeepCopy())
		if err := o.claims.add("claim", namespace, item.claims[i]); err != nil {
			return err
		}
	}
	o.items = append(o.items, item)
	return o.pods.add("pod", namespace, item.pod)
}

func (o *podOrder) checkFree(ctx context.Context, c kubernetes.Interface, namespace string) error {
	pods, err := c.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for i := range pods.Items {
		if name := pods.Items[i].Name; o.pods[types.NamespacedName{Namespace: namespace, Name: name}] {
			return apierrors.NewAlreadyExists(corev1.Resource("pods"), name)
		}
	}
	if len(o.claims) == 0 {
		return nil
	}
	claims, err := c.CoreV1().PersistentVolumeClaims(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for i := range claims.Items {
		if name := claims.Items[i].Name; o.claims[types.NamespacedName{Namespace: namespace, Name: name}] {
			return apierrors.NewAlreadyExists(corev1.Resource("persistentvolumeclaims"), name)
		}
	}
	return nil
}

func (p orderedPod) chore(c kubernetes.Interface, created **corev1.Pod) *chore {
	namespace := p.pod.Namespace
	var steps []func(context.Context) (metav1.Object, error)
	for _, claim := range p.claims {
		steps = append(steps, creating(untyped(c.CoreV1().PersistentVolumeClaims(namespace)), claim))
	}
	steps = append(steps, creating(untyped(c.CoreV1().Pods(namespace)), p.pod))
	return &chore{what: "create pod " + namespace + "/" + p.pod.Name, try: func(ctx context.Context) error {
		for ; len(steps) > 0; steps = steps[1:] {
			obj, err := steps[0](ctx)
			if err != nil {
				return err
			}
			*created, _ = obj.(*corev1.Pod)
		}
		return nil
	}}
}

package runners

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// Members works on the pods of a StatefulSet, each known by its ordinal: the number in its name, which counts
// from spec.ordinals.start. Every call reads the StatefulSet anew, and each wait within it has the whole timeout.
// If the StatefulSet is deleted or replaced during a call, the error wraps [ErrDeleted].
type Members struct {
	// Container names the one that commands run in. If empty, it is kubectl's choice:
	// that of the annotation kubectl.kubernetes.io/default-container, or else the first.
	Container string

	client          kubernetes.Interface
	executor        Executor
	config          *config
	namespace, name string
}

// NewMembers returns the members of a StatefulSet. It makes no call. The executor may be nil if no command is to be run.
func NewMembers(c kubernetes.Interface, executor Executor, namespace, name string, opts ...Option) (*Members, error) {
	config, err := configFor(c, opts, namespace, name)
	if err != nil {
		return nil, err
	}
	return &Members{client: c, executor: executor, config: config, namespace: orDefault(namespace), name: name}, nil
}

// BringUp goes through the first n members in order. It scales the StatefulSet up to each, unless it is that
// large, and waits until the member is Ready before the next. In between, once the member's container
// runs, it calls started, if not nil, which can thus do what the member needs to become Ready.
func (m *Members) BringUp(ctx context.Context, n int, started func(ctx context.Context, ordinal int) error) error {
	if n < 0 || n > math.MaxInt32 {
		return fmt.Errorf("runners: the number of members (%d) is out of range", n)
	}
	return m.do(ctx, "bring up", func(set *appsv1.StatefulSet) error {
		for i := range n {
			ordinal := firstOrdinal(set) + i
			if i >= memberCount(set) {
				if err := m.scale(ctx, set, i+1); err != nil {
					return err
				}
			}
			if started != nil {
				if _, err := m.await(ctx, set, func(r *roster) string { return r.lacks(ordinal, m.runs) }); err != nil {
					return err
				}
				if err := started(ctx, ordinal); err != nil {
					return fmt.Errorf("member %d: %w", ordinal, err)
				}
			}
			if _, err := m.await(ctx, set, func(r *roster) string { return r.lacks(ordinal, memberReady) }); err != nil {
				return err
			}
			m.config.logger.InfoContext(ctx, "a member is ready", "statefulset", m.namespace+"/"+m.name, "ordinal", ordinal)
		}
		return nil
	})
}

// WaitUntilReady waits until every member is there and Ready.
func (m *Members) WaitUntilReady(ctx context.Context) error {
	return m.do(ctx, "wait for", func(set *appsv1.StatefulSet) error { return m.awaitReady(ctx, set) })
}

// DeleteMember deletes a member's pod and waits until it is gone. For its successor, call [Members.WaitUntilReady].
func (m *Members) DeleteMember(ctx context.Context, ordinal int) error {
	return m.do(ctx, fmt.Sprintf("delete member %d of", ordinal), func(set *appsv1.StatefulSet) error {
		if err := checkOrdinals(set, ordinal); err != nil {
			return err
		}
		return deleteNamed(ctx, m.config, untyped(m.client.CoreV1().Pods(m.namespace)), memberName(set, ordinal), nil)
	})
}

// do is the frame of every method.
func (m *Members) do(ctx context.Context, verb string, work func(*appsv1.StatefulSet) error) error {
	if m == nil || m.config == nil {
		return errors.New("runners: make Members with NewMembers")
	}
	var set *appsv1.StatefulSet
	err := m.config.insist(ctx, func(ctx context.Context) (err error) {
		set, err = m.client.AppsV1().StatefulSets(m.namespace).Get(ctx, m.name, metav1.GetOptions{})
		return err
	})
	if err == nil {
		err = work(set)
	}
	return during(err, "%s statefulset %s/%s", verb, m.namespace, m.name)
}

func (m *Members) scale(ctx context.Context, set *appsv1.StatefulSet, replicas int) error {
	return during(m.config.insist(ctx, func(ctx context.Context) error { return m.setReplicas(ctx, set, replicas, nil) }), "scale to %d", replicas)
}

// setReplicas also sets or removes a restart's note.
func (m *Members) setReplicas(ctx context.Context, set *appsv1.StatefulSet, replicas int, note *string) error {
	var patch workloadPatch
	patch.Metadata.Annotations = map[string]*string{restartAnnotation: note}
	patch.Spec.Replicas = ptr.To(int32(replicas))
	return patchExactly(ctx, untyped(m.client.AppsV1().StatefulSets(m.namespace)), set, patch)
}

func (m *Members) awaitReady(ctx context.Context, set *appsv1.StatefulSet) error {
	_, err := m.await(ctx, set, func(r *roster) string { return r.anyLacks(memberReady) })
	return err
}

func (m *Members) await(ctx context.Context, set *appsv1.StatefulSet, obstacle func(*roster) string) (r *roster, err error) {
	err = m.config.clear(ctx, func(ctx context.Context) (string, error) {
		if r, err = m.read(ctx, set); err != nil {
			return "", err
		}
		return obstacle(r), nil
	})
	return r, err
}

// A roster is a StatefulSet and its pods, by ordinal.
type roster struct {
	set  *appsv1.StatefulSet
	pods map[int]*corev1.Pod
}

// read keeps a call to the StatefulSet that it began with.
func (m *Members) read(ctx context.Context, seen *appsv1.StatefulSet) (*roster, error) {
	set, err := m.client.AppsV1().StatefulSets(m.namespace).Get(ctx, m.name, metav1.GetOptions{})
	if gone(seen, set, err) {
		return nil, ErrDeleted
	} else if err != nil {
		return nil, err
	}
	pods, err := m.client.CoreV1().Pods(m.namespace).List(ctx, matchingLabels(set.Spec.Selector))
	if err != nil {
		return nil, err
	}
	r := &roster{set: set, pods: map[int]*corev1.Pod{}}
	for i := range pods.Items {
		if ordinal, ok := ordinalAfter(set.Name, pods.Items[i].Name); ok && controls(set, &pods.Items[i]) {
			r.pods[ordinal] = &pods.Items[i]
		}
	}
	return r, nil
}

// lacks says how a member falls short of a state, or returns "".
func (r *roster) lacks(ordinal int, reached func(*corev1.Pod) bool) string {
	switch pod := r.pods[ordinal]; {
	case pod == nil:
		return memberName(r.set, ordinal) + " does not exist"
	case pod.DeletionTimestamp != nil:
		return pod.Name + " is terminating"
	case !reached(pod):
		return fmt.Sprintf("waiting for %s (%s)", pod.Name, Startup([]corev1.Pod{*pod}, 1))
	}
	return ""
}

func (r *roster) anyLacks(reached func(*corev1.Pod) bool) string {
	for i := range memberCount(r.set) {
		if obstacle := r.lacks(firstOrdinal(r.set)+i, reached); obstacle != "" {
			return obstacle
		}
	}
	return r.unobserved()
}

func (r *roster) leftOver() string {
	if ordinals := r.ordinals(); len(ordinals) > 0 {
		last := r.pods[ordinals[len(ordinals)-1]]
		return fmt.Sprintf("%d pods are left; %s", len(ordinals), lingering(last.Name, last))
	}
	return r.unobserved()
}

func (r *roster) unobserved() string {
	return unseen(r.set.Status.ObservedGeneration, r.set.Generation)
}

func (r *roster) ordinals() []int { return slices.Sorted(maps.Keys(r.pods)) }

func memberReady(pod *corev1.Pod) bool { return Startup([]corev1.Pod{*pod}, 1).Ready == 1 }

func memberCount(set *appsv1.StatefulSet) int { return int(ptr.Deref(set.Spec.Replicas, 1)) }

func firstOrdinal(set *appsv1.StatefulSet) int {
	return int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
}

func memberName(set *appsv1.StatefulSet, ordinal int) string {
	return set.Name + "-" + strconv.Itoa(ordinal)
}

// ordinalAfter reads the N of a name that is PREFIX-N.
func ordinalAfter(prefix, name string) (int, bool) {
	digits, ok := strings.CutPrefix(name, prefix+"-")
	ordinal, err := strconv.Atoi(digits)
	return ordinal, ok && err == nil && ordinal >= 0 && strconv.Itoa(ordinal) == digits
}

func checkOrdinals(set *appsv1.StatefulSet, ordinals ...int) error {
	for _, ordinal := range ordinals {
		if first := firstOrdinal(set); ordinal < first || ordinal-first >= memberCount(set) {
			return fmt.Errorf("%w: it has %d members from ordinal %d, and none is %d", ErrUnexpected, memberCount(set), first, ordinal)
		}
	}
	return nil
}

package runners

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
)

// StartPods creates n copies of a pod, one after another, and waits until each is Ready or has succeeded.
// They are named NAME-0, NAME-1 and so on, after the pod's name or one made from its generateName.
// If any of those names is taken, it creates nothing. It leaves the pods in the cluster even if it fails.
//
// The wait ends early with a [RestartError], a [PodDiffError] or a [StallError], or with [ErrFailed].
// Nothing replaces a bare pod, so those that [WithPodTolerance] allows to be lost or to fail are not awaited.
func StartPods(ctx context.Context, c kubernetes.Interface, pod *corev1.Pod, n int, opts ...Option) (StartupStatus, error) {
	b, err := newBarePods(ctx, c, pod, "pods", opts)
	if err != nil {
		return StartupStatus{}, err
	}
	if n < 0 {
		return StartupStatus{}, fmt.Errorf("runners: the number of pods (%d) must not be negative", n)
	}
	if err := validateNames(b.namespace, fmt.Sprintf("%s-%d", nameOrPattern(pod), max(n-1, 0))); err != nil {
		return StartupStatus{}, err
	}
	b.status.Expected = n
	base, err := b.freeBaseName(ctx, pod, n)
	for i := 0; i < n && err == nil; i++ {
		if b.overdue() {
			return b.result("create", fmt.Errorf("%w after %s: %d of %d were created", ErrTimeout, b.timeout, i, n))
		}
		member := pod.DeepCopy()
		member.Name = fmt.Sprintf("%s-%d", base, i)
		err = b.add(b.create(ctx, b.api, member))
	}
	if err != nil {
		return b.result("create", err)
	}
	return b.result("wait for", b.await(ctx, matchingLabels(&metav1.LabelSelector{MatchLabels: b.sharedLabels})))
}

// RunPod creates a pod, waits for it as [StartPods] does, and returns it as last seen,
// with its name and node. That is nil only if it was not created.
func RunPod(ctx context.Context, c kubernetes.Interface, pod *corev1.Pod, opts ...Option) (*corev1.Pod, error) {
	b, err := newBarePods(ctx, c, pod, "pod", opts)
	if err != nil {
		return nil, err
	}
	b.podTolerance = 0
	pod = pod.DeepCopy()
	if err := b.add(b.createNew(ctx, b.api, pod)); err != nil {
		_, err = b.result("create", err)
		return nil, err
	}
	b.subject = fmt.Sprintf("pod %s/%s", b.namespace, pod.Name)
	_, err = b.result("wait for", b.await(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", pod.Name).String()}))
	return b.latest, err
}

type barePods struct {
	*operation
	api          kindClient
	created      map[podIdentity]PodID
	sharedLabels map[string]string // as admission left them
	latest       *corev1.Pod       // one of the pods, as last seen
}

func newBarePods(ctx context.Context, c kubernetes.Interface, pod *corev1.Pod, noun string, opts []Option) (*barePods, error) {
	if pod == nil {
		return nil, errors.New("runners: the pod must not be nil")
	}
	o, err := newOperation(ctx, c, noun, pod.Namespace, nameOrPattern(pod), opts)
	if err != nil {
		return nil, err
	}
	return &barePods{operation: o, api: untyped(c.CoreV1().Pods(o.namespace)), created: map[podIdentity]PodID{}}, nil
}

// freeBaseName returns a name after which n pods can be numbered.
func (b *barePods) freeBaseName(ctx context.Context, pod *corev1.Pod, n int) (base string, err error) {
	var existing []corev1.Pod
	err = b.retry(ctx, func(ctx context.Context) (err error) {
		existing, err = b.listPods(ctx, metav1.ListOptions{})
		return err
	})
	for attempt := 0; err == nil; attempt++ {
		if base = pod.Name; base == "" {
			base = b.generateName(pod.GenerateName, attempt)
		}
		taken := slices.IndexFunc(existing, func(other corev1.Pod) bool {
			i, ok := ordinalAfter(base, other.Name)
			return ok && i < n
		})
		if taken < 0 {
			break
		}
		if pod.Name != "" {
			err = alreadyThere(existing[taken].Name)
		}
	}
	return base, err
}

// add takes the result of a create.
func (b *barePods) add(obj metav1.Object, err error) error {
	if err != nil {
		return err
	}
	pod := obj.(*corev1.Pod)
	b.latest = pod
	if len(b.created) == 0 {
		b.sharedLabels = pod.Labels
	}
	b.sharedLabels = commonLabels(b.sharedLabels, pod.Labels)
	b.created[podIdentity{pod.Name, pod.UID}] = idOfPod(pod)
	b.status.Created++
	b.obstacle = fmt.Sprintf("; %d were created", len(b.created))
	b.logger.Debug("created", "namespace", b.namespace, "pod", pod.Name)
	return nil
}

func commonLabels(a, b map[string]string) map[string]string {
	common := map[string]string{}
	for key, value := range a {
		if other, ok := b[key]; ok && other == value {
			common[key] = value
		}
	}
	return common
}

func (b *barePods) await(ctx context.Context, list metav1.ListOptions) error {
	g := goal{expected: len(b.created), asked: len(b.created), counts: func(pod *corev1.Pod) bool {
		_, ours := b.created[podIdentity{pod.Name, pod.UID}]
		return ours
	}}
	m := monitor{operation: b.operation, fresh: true, last: &g, alive: b.created}
	err := b.deadline.Until(ctx, func(ctx context.Context) (bool, error) {
		pods, err := b.listPods(ctx, list)
		if err != nil {
			return false, err
		}
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !g.counts(&pod) })
		if len(pods) > 0 {
			b.latest = &pods[0]
		}
		if err := b.report(Startup(pods, g.expected), ""); err != nil {
			return true, err
		}
		fault := m.observe(g, pods)
		if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodFailed }); i >= 0 && errors.Is(fault, ErrLostPods) {
			fault = fmt.Errorf("%w; %w", podFailure(&pods[i]), fault)
		}
		return verdict(b.status.Ready == b.status.Created, fault)
	})
	m.dump(ctx, err)
	return err
}

// podFailure says why a pod is in the phase Failed.
func podFailure(pod *corev1.Pod) error {
	cause := strings.Trim(pod.Status.Reason+": "+pod.Status.Message, ": ")
	for _, c := range allContainerStatuses(pod) {
		if end := c.State.Terminated; cause == "" && end != nil && end.ExitCode != 0 {
			cause = strings.TrimSuffix(fmt.Sprintf("container %s exited with %d: %s", c.Name, end.ExitCode, end.Message), ": ")
		}
	}
	if cause != "" {
		cause = ": " + cause
	}
	return fmt.Errorf("pod %s %w%s", pod.Name, ErrFailed, cause)
}

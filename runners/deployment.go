package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

var (
	// ErrTimeout is wrapped by the error of a wait that ran out of time.
	ErrTimeout = errors.New("timed out")
	// ErrProgressDeadline is wrapped by the error of a wait for a Deployment that has given up.
	ErrProgressDeadline = errors.New("the progress deadline was exceeded")
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// RunDeployment creates a Deployment, in the default namespace unless it names one,
// and waits for it as [WaitForDeployment] does. It leaves the argument unchanged,
// and leaves the Deployment in the cluster even if the wait fails.
func RunDeployment(ctx context.Context, c kubernetes.Interface, deployment *appsv1.Deployment, opts ...Option) (StartupStatus, error) {
	if c == nil || deployment == nil {
		return StartupStatus{}, errors.New("runners: the client and the Deployment must not be nil")
	}
	if _, err := newConfig(opts); err != nil || ctx.Err() != nil {
		return StartupStatus{}, cmp.Or(err, ctx.Err())
	}
	namespace := cmp.Or(deployment.Namespace, metav1.NamespaceDefault)
	created, err := c.AppsV1().Deployments(namespace).Create(ctx, deployment.DeepCopy(), metav1.CreateOptions{})
	if err != nil {
		return StartupStatus{}, fmt.Errorf("create deployment %s/%s: %w", namespace, deployment.Name, err)
	}
	return WaitForDeployment(ctx, c, namespace, created.Name, opts...)
}

// WaitForDeployment waits until every replica is of the latest revision and available,
// and no older one is left but those terminating. It outlasts transient errors.
// It returns the last status that it saw, of the latest revision's pods, even on error.
func WaitForDeployment(ctx context.Context, c kubernetes.Interface, namespace, name string, opts ...Option) (StartupStatus, error) {
	config, err := newConfig(opts)
	if err != nil {
		return StartupStatus{}, err
	}
	if c == nil {
		return StartupStatus{}, errors.New("runners: the client must not be nil")
	}
	w := &deploymentWait{client: c, namespace: namespace, name: name}
	if err := w.run(ctx, config); err != nil {
		return w.status, fmt.Errorf("wait for deployment %s/%s: %w", namespace, name, err)
	}
	return w.status, nil
}

type deploymentWait struct {
	client          kubernetes.Interface
	namespace, name string

	status   StartupStatus
	obstacle string // why the last poll was not enough, beyond its counts
	revision string
	set      types.UID // of the revision's ReplicaSet
}

func (w *deploymentWait) run(ctx context.Context, config *config) error {
	return config.wait(w.state).Until(ctx, func(ctx context.Context) (bool, error) {
		done, err := w.poll(ctx)
		if err == nil && config.progress != nil {
			config.progress(w.status)
		}
		return done, err
	})
}

func (w *deploymentWait) state() string { return w.status.String() + w.obstacle }

func (w *deploymentWait) poll(ctx context.Context) (done bool, err error) {
	d, err := w.client.AppsV1().Deployments(w.namespace).Get(ctx, w.name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	want := ptr.Deref(d.Spec.Replicas, 1)
	if d.Status.ObservedGeneration < d.Generation {
		w.status, w.obstacle = StartupStatus{Expected: int(want)}, "; the controller has not seen the latest change"
		return false, nil
	}
	pods, err := w.currentPods(ctx, d)
	if err != nil {
		return false, err
	}
	w.status, w.obstacle = Startup(pods, int(want)), ""
	if old := d.Status.Replicas - d.Status.UpdatedReplicas; old > 0 {
		w.obstacle = fmt.Sprintf("; %d pods of earlier revisions are left", old)
	}
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure || c.Reason == "DeploymentPaused" {
			w.obstacle += "; " + c.Message
		}
	}
	if slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == "ProgressDeadlineExceeded" }) {
		return true, fmt.Errorf("%w: %s", ErrProgressDeadline, w.state())
	}
	return w.status.Ready == int(want) && d.Status.Replicas == want && d.Status.UpdatedReplicas == want && d.Status.AvailableReplicas == want, nil
}

// currentPods lists the pods of the latest revision. It looks for its ReplicaSet once.
func (w *deploymentWait) currentPods(ctx context.Context, d *appsv1.Deployment) ([]corev1.Pod, error) {
	var selected metav1.ListOptions
	if selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector); err == nil {
		selected.LabelSelector = selector.String()
	}
	if revision := d.Annotations[revisionAnnotation]; w.set == "" || revision != w.revision {
		sets, err := w.client.AppsV1().ReplicaSets(w.namespace).List(ctx, selected)
		if err != nil {
			return nil, err
		}
		w.revision, w.set = revision, ""
		for i := range sets.Items {
			if rs := &sets.Items[i]; metav1.IsControlledBy(rs, d) && rs.Annotations[revisionAnnotation] == revision {
				w.set = rs.UID
			}
		}
	}
	pods, err := w.client.CoreV1().Pods(w.namespace).List(ctx, selected)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOfNoCopy(&pod)
		return owner == nil || owner.UID != w.set
	}), nil
}

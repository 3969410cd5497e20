package runners

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// ErrOutOfBounds is wrapped by the error of a rollout that had more pods, or fewer available, than its strategy allows.
var ErrOutOfBounds = errors.New("the rollout left its bounds")

// WaitForDeploymentObserved waits until the controller has seen a Deployment's latest change.
// Like the other waits for a Deployment, it returns it as last seen, even on error.
// If it is deleted meanwhile, the error wraps [ErrDeleted].
func WaitForDeploymentObserved(ctx context.Context, c kubernetes.Interface, namespace, name string, opts ...Option) (*appsv1.Deployment, error) {
	return pollDeployment(ctx, c, namespace, name, opts, func(_ context.Context, d *appsv1.Deployment) (string, error) {
		return unobserved(d), nil
	})
}

// A Revision is a version of a Deployment's pods. A zero field stands for any.
type Revision struct {
	Number int64  // as "kubectl rollout history" shows it
	Image  string // of any container or init container
}

// WaitForDeploymentRevision waits until a Deployment is at a revision and has a ReplicaSet for it, whose
// pods need not have started. If it is past that number, the error wraps [ErrUnexpected].
func WaitForDeploymentRevision(ctx context.Context, c kubernetes.Interface, namespace, name string, want Revision, opts ...Option) (*appsv1.Deployment, error) {
	if want.Number < 0 {
		return nil, fmt.Errorf("runners: the revision (%d) must not be negative", want.Number)
	}
	return pollDeployment(ctx, c, namespace, name, opts, func(ctx context.Context, d *appsv1.Deployment) (string, error) {
		at, spec := revisionNumber(d), &d.Spec.Template.Spec
		switch {
		case want.Number != 0 && at > want.Number:
			return "", fmt.Errorf("%w: it is at revision %d, past %d", ErrUnexpected, at, want.Number)
		case unobserved(d) != "":
			return unobserved(d), nil
		case at < want.Number:
			return fmt.Sprintf("it is at revision %d, not %d", at, want.Number), nil
		}
		var images []string
		for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
			images = append(images, container.Image)
		}
		if want.Image != "" && !slices.Contains(images, want.Image) {
			return fmt.Sprintf("at revision %d it has the images %q, not %q", at, images, want.Image), nil
		}
		sets, err := c.AppsV1().ReplicaSets(d.Namespace).List(ctx, matchingLabels(d.Spec.Selector))
		if err != nil || slices.ContainsFunc(sets.Items, func(rs appsv1.ReplicaSet) bool {
			return controls(d, &rs) && revisionNumber(&rs) == at && hasTemplateOf(&rs, d)
		}) {
			return "", err
		}
		return fmt.Sprintf("no ReplicaSet of revision %d has its template", at), nil
	})
}

// WaitForDeploymentRollout waits until every replica of a Deployment is up to date and available.
//
// From the call on it follows every change of the ReplicaSets, and fails with [ErrOutOfBounds] if they
// ever ask for more pods than maxSurge allows, or have fewer available than maxUnavailable does. The bounds
// hold from when it sees pods of an earlier revision, so not for a new Deployment. If the Deployment
// is scaled meanwhile, the widest hold. If it gives up, the error wraps [ErrProgressDeadline].
func WaitForDeploymentRollout(ctx context.Context, c kubernetes.Interface, namespace, name string, opts ...Option) (*appsv1.Deployment, error) {
	r := &boundedRollout{client: c, floor: math.MaxInt, fewest: math.MaxInt}
	defer r.sets.stop()
	return pollDeployment(ctx, c, namespace, name, opts, r.poll)
}

func pollDeployment(ctx context.Context, c kubernetes.Interface, namespace, name string, opts []Option, obstacle func(context.Context, *appsv1.Deployment) (string, error)) (last *appsv1.Deployment, err error) {
	config, err := configFor(c, opts, namespace, name)
	if err != nil {
		return nil, err
	}
	namespace = orDefault(namespace)
	err = config.clear(ctx, func(ctx context.Context) (string, error) {
		d, err := getDeployment(ctx, c, namespace, name, last)
		if err != nil {
			return "", err
		}
		last = d
		return obstacle(ctx, d)
	})
	return last, during(err, "wait for deployment %s/%s", namespace, name)
}

// getDeployment returns ErrDeleted for one that is going, or is not the one that was seen, if any was.
func getDeployment(ctx context.Context, c kubernetes.Interface, namespace, name string, seen *appsv1.Deployment) (*appsv1.Deployment, error) {
	d, err := c.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
	if seen != nil && gone(seen, d, err) || err == nil && d.DeletionTimestamp != nil {
		return nil, ErrDeleted
	}
	return d, err
}

func unobserved(d *appsv1.Deployment) string {
	return unseen(d.Status.ObservedGeneration, d.Generation)
}

func unseen(observed, generation int64) string {
	if observed < generation {
		return fmt.Sprintf("the controller has seen generation %d, not %d", observed, generation)
	}
	return ""
}

func revisionNumber(obj metav1.Object) int64 {
	n, _ := strconv.ParseInt(obj.GetAnnotations()[revisionAnnotation], 10, 64) // 0 until it has one
	return n
}

func hasTemplateOf(rs *appsv1.ReplicaSet, d *appsv1.Deployment) bool {
	return equality.Semantic.DeepEqual(unhashed(rs.Spec.Template), unhashed(d.Spec.Template))
}

// A boundedRollout counts the pods that ReplicaSets ask for, and not those that exist, as the controller
// does: two ReplicaSets act independently, so a new pod can come a moment before an old one is deleted.
type boundedRollout struct {
	client     kubernetes.Interface
	deployment *appsv1.Deployment
	sets       trail[*appsv1.ReplicaSet, *appsv1.ReplicaSetList]

	rolling        bool // pods of an earlier revision have been seen
	floor, ceiling int
	fewest, most   int
}

func (r *boundedRollout) poll(ctx context.Context, d *appsv1.Deployment) (string, error) {
	if r.widen(d); r.sets.source == nil {
		r.sets.source, r.sets.selected = r.client.AppsV1().ReplicaSets(d.Namespace), matchingLabels(d.Spec.Selector)
		r.sets.see = func(_, _ *appsv1.ReplicaSet) { r.measure() }
	}
	r.measure()
	err := r.sets.catchUp(ctx)
	if r.measure(); r.breach() != nil {
		// The ReplicaSets may have followed a change that came after d was read.
		latest, err := getDeployment(ctx, r.client, d.Namespace, d.Name, d)
		if err != nil {
			return "", err
		}
		if r.widen(latest); r.breach() != nil {
			return "", r.breach()
		}
	}
	if err != nil || unobserved(d) != "" {
		return unobserved(d), err
	}
	want, s := ptr.Deref(d.Spec.Replicas, 1), &d.Status
	if s.Replicas == want && s.UpdatedReplicas == want && s.AvailableReplicas == want {
		return "", nil
	}
	obstacle := fmt.Sprintf("it wants %d replicas and has %d, of which %d are up to date and %d available", want, s.Replicas, s.UpdatedReplicas, s.AvailableReplicas)
	for _, c := range s.Conditions {
		if c.Reason == "ProgressDeadlineExceeded" {
			return "", fmt.Errorf("%w: %s", ErrProgressDeadline, obstacle)
		}
		if c.Type == appsv1.DeploymentReplicaFailure || c.Reason == "DeploymentPaused" {
			obstacle += "; " + c.Message
		}
	}
	return obstacle, nil
}

// widen takes in the bounds of one more version of the Deployment.
func (r *boundedRollout) widen(d *appsv1.Deployment) {
	replicas := int(ptr.Deref(d.Spec.Replicas, 1))
	surge, unavailable := 0, replicas
	if d.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType {
		limits, quarter := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{}), intstr.FromString("25%")
		// Only a fixture can have a malformed limit, which counts as zero.
		surge, _ = intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(limits.MaxSurge, quarter), replicas, true)
		unavailable, _ = intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(limits.MaxUnavailable, quarter), replicas, false)
		if surge == 0 && unavailable == 0 {
			unavailable = 1
		}
	}
	r.deployment, r.floor, r.ceiling = d, min(r.floor, replicas-unavailable), max(r.ceiling, replicas+surge)
}

func (r *boundedRollout) measure() {
	asked, available := 0, 0
	for _, rs := range r.sets.known {
		if controls(r.deployment, rs) {
			replicas := int(ptr.Deref(rs.Spec.Replicas, 1))
			asked, available = asked+replicas, available+int(rs.Status.AvailableReplicas)
			r.rolling = r.rolling || (replicas > 0 || rs.Status.Replicas > 0) && !hasTemplateOf(rs, r.deployment)
		}
	}
	if r.rolling {
		r.most, r.fewest = max(r.most, asked), min(r.fewest, available)
	}
}

func (r *boundedRollout) breach() error {
	switch {
	case r.most > r.ceiling:
		return fmt.Errorf("%w: its ReplicaSets asked for %d pods, and its strategy allows %d", ErrOutOfBounds, r.most, r.ceiling)
	case r.fewest < r.floor:
		return fmt.Errorf("%w: %d pods were available, and its strategy demands %d", ErrOutOfBounds, r.fewest, r.floor)
	}
	return nil
}

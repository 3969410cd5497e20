package props_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// A quirk is the one way in which a small drainer departs from the plain, correct one.
type quirk string

const (
	plainDrainer quirk = "plain"

	deletesPods        quirk = "deletes instead of evicting"
	deletesWhenRefused quirk = "deletes a pod after three refusals"
	deletesBudgets     quirk = "deletes the budget that refuses"
	zeroGrace          quirk = "leaves the grace period at Go's zero"
	fixedGrace         quirk = "gives every pod 30 s"
	cappedGrace        quirk = "gives no pod more than ten minutes"
	leavesPending      quirk = "overlooks pods that have not started"
	forcesOverdue      quirk = "force-deletes overdue pods"
	stripsFinalizers   quirk = "strips finalizers"
	evictsSiblings     quirk = "evicts a pod's siblings on other nodes"
	retriesByName      quirk = "retries an eviction by name"
	chasesReplacements quirk = "evicts replacements that tolerate the cordon"
	liftsAnyCordon     quirk = "uncordons on failure, whoever cordoned"
	ignoresTerminating quirk = "returns once evictions are accepted"
	listsOnce          quirk = "misses pods that bind late"
	failedListIsEmpty  quirk = "takes a failed list for an empty node"
	ignoresCordonError quirk = "ignores an error of the cordon"
	cordonMeansDone    quirk = "takes a cordoned node for a drained one"
	marksTooSoon       quirk = "marks the node as drained first, and is killed"
	noBackOff          quirk = "retries a refusal at once"
	inOrder            quirk = "stalls on the first guarded pod"
	awaitsFinished     quirk = "waits for finished pods to go"
	ignoresContext     quirk = "ignores its context"
	leaksGoroutine     quirk = "leaks a goroutine when refused"
	abortsOnForbidden  quirk = "aborts on a terminating namespace"
	anyNamespaceBudget quirk = "matches budgets of any namespace"
	abortsOnEvictError quirk = "aborts on a 500 from an eviction"
	panicsOnBarePod    quirk = "assumes that every pod has an owner"
	keepsCordon        quirk = "keeps its cordon on failure"
	evictsAgents       quirk = "evicts node agents with the rest"

	taints            quirk = "taints instead of cordoning"
	goroutinePerPod   quirk = "evicts on a goroutine for each pod"
	oneAtATime        quirk = "has one pod terminating at a time"
	deletesUnbudgeted quirk = "deletes pods that no budget covers"
	surges            quirk = "scales Deployments up first"
	watches           quirk = "watches instead of polling"
)

type smallDrain struct {
	quirk
	client   kubernetes.Interface
	node     string
	first    map[types.UID]bool // the pods of the first list
	refusals map[types.UID]int
}

func (q quirk) drain(ctx context.Context, client kubernetes.Interface, node string) error {
	if q == ignoresContext {
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	d := &smallDrain{quirk: q, client: client, node: node, refusals: map[types.UID]int{}}
	var before *corev1.Node
	err := d.poll(ctx, func() (done bool, err error) {
		before, err = client.CoreV1().Nodes().Get(ctx, node, metav1.GetOptions{})
		return err == nil || apierrors.IsNotFound(err), nil
	})
	if err != nil {
		return err
	}
	cordoned := before != nil && before.Spec.Unschedulable
	if cordoned && (q == cordonMeansDone || before.Annotations["example.com/drained"] == "true") {
		return nil
	}
	err = d.poll(ctx, func() (bool, error) {
		err := d.cordon(ctx, true)
		return err == nil || apierrors.IsNotFound(err) || q == ignoresCordonError, nil
	})
	if err == nil && q == surges {
		d.surge(ctx)
	}
	if err == nil {
		err = d.poll(ctx, func() (bool, error) { return d.round(ctx) })
	}
	if err != nil && q != keepsCordon && (!cordoned || q == liftsAnyCordon) {
		_ = d.cordon(context.WithoutCancel(ctx), false)
	}
	return err
}

func (d *smallDrain) poll(ctx context.Context, step func() (bool, error)) error {
	for {
		if done, err := step(); done || err != nil {
			return err
		}
		if d.quirk == watches && d.first != nil {
			d.awaitEvent(ctx)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(3 * time.Second):
		}
	}
}

func (d *smallDrain) awaitEvent(ctx context.Context) {
	w, err := d.client.CoreV1().Pods("").Watch(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + d.node})
	if err != nil {
		return
	}
	defer w.Stop()
	select {
	case <-w.ResultChan():
	case <-ctx.Done():
	case <-time.After(10 * time.Second):
	}
}

func (d *smallDrain) cordon(ctx context.Context, on bool) error {
	patch := fmt.Sprintf(`{"spec":{"unschedulable":%t}}`, on)
	if d.quirk == marksTooSoon {
		patch = fmt.Sprintf(`{"metadata":{"annotations":{"example.com/drained":"%t"}},"spec":{"unschedulable":%[1]t}}`, on)
	}
	if d.quirk == taints {
		if patch = `{"spec":{"taints":null}}`; on {
			patch = `{"spec":{"taints":[{"key":"example.com/draining","effect":"NoSchedule"}]}}`
		}
	}
	_, err := d.client.CoreV1().Nodes().Patch(ctx, d.node, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// surge adds a replica to each Deployment, at best effort.
func (d *smallDrain) surge(ctx context.Context) {
	list, err := d.client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, deployment := range list.Items {
		*deployment.Spec.Replicas++
		_, _ = d.client.AppsV1().Deployments(deployment.Namespace).Update(ctx, &deployment, metav1.UpdateOptions{})
	}
}

func (d *smallDrain) round(ctx context.Context) (done bool, err error) {
	list, err := d.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + d.node})
	if err != nil {
		return d.quirk == failedListIsEmpty, nil
	}
	if d.first == nil {
		d.first = map[types.UID]bool{}
		for _, pod := range list.Items {
			d.first[pod.UID] = true
		}
	}
	pods := slices.DeleteFunc(list.Items, d.leaves)
	var wg sync.WaitGroup
	defer wg.Wait()
	for _, pod := range pods {
		switch {
		case d.quirk == oneAtATime && pod.DeletionTimestamp != nil:
			return false, nil
		case pod.DeletionTimestamp != nil:
			d.hurry(ctx, pod)
		case d.quirk == awaitsFinished && pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
		case d.quirk == goroutinePerPod:
			wg.Go(func() { _ = d.evict(ctx, pod) })
		default:
			err := d.remove(ctx, pod)
			if d.isFatal(err) {
				return false, err
			}
			if d.quirk == inOrder && err != nil || d.quirk == oneAtATime && err == nil {
				return false, nil
			}
		}
	}
	return len(pods) == 0, nil
}

func (d *smallDrain) leaves(pod corev1.Pod) bool {
	owner := metav1.GetControllerOf(&pod)
	if d.quirk == panicsOnBarePod {
		owner = &pod.OwnerReferences[0]
	}
	tolerant := slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == "" })
	return pod.Annotations[corev1.MirrorPodAnnotationKey] != "" ||
		owner != nil && owner.Kind == "DaemonSet" && (d.quirk != evictsAgents || !d.first[pod.UID]) ||
		!d.first[pod.UID] && (tolerant && d.quirk != chasesReplacements || d.quirk == listsOnce) ||
		pod.DeletionTimestamp != nil && d.quirk == ignoresTerminating ||
		pod.Status.Phase == corev1.PodPending && d.quirk == leavesPending
}

var errGuarded = errors.New("a budget allows no disruption")

func (d *smallDrain) isFatal(err error) bool {
	return errors.Is(err, errGuarded) || d.quirk == abortsOnForbidden && apierrors.IsForbidden(err) || d.quirk == abortsOnEvictError && apierrors.IsInternalError(err)
}

func (d *smallDrain) hurry(ctx context.Context, pod corev1.Pod) {
	switch pods := d.client.CoreV1().Pods(pod.Namespace); {
	case d.quirk == forcesOverdue && time.Since(pod.DeletionTimestamp.Time) > 10*time.Second:
		_ = pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
	case d.quirk == stripsFinalizers && len(pod.Finalizers) > 0:
		_, _ = pods.Patch(ctx, pod.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
}

func (d *smallDrain) remove(ctx context.Context, pod corev1.Pod) error {
	pods := d.client.CoreV1().Pods(pod.Namespace)
	deletePod := func() error { return pods.Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID))) }
	switch d.quirk {
	case deletesPods:
		return deletePod()
	case deletesUnbudgeted:
		if budgets, err := d.budgets(ctx, pod.Namespace, pod); err == nil && len(budgets) == 0 {
			return deletePod()
		}
	case anyNamespaceBudget:
		budgets, _ := d.budgets(ctx, "", pod)
		if slices.ContainsFunc(budgets, func(b policyv1.PodDisruptionBudget) bool {
			return b.Namespace != pod.Namespace && b.Status.DisruptionsAllowed == 0
		}) {
			return errGuarded
		}
	case evictsSiblings:
		if siblings, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "app=" + pod.Labels["app"]}); err == nil && len(siblings.Items) > 0 {
			_ = d.evict(ctx, siblings.Items[0])
		}
	}
	err := d.evict(ctx, pod)
	if !apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
		return err
	}
	d.refusals[pod.UID]++
	switch d.quirk {
	case deletesWhenRefused:
		if d.refusals[pod.UID] >= 3 {
			return deletePod()
		}
	case deletesBudgets:
		budgets, _ := d.budgets(ctx, pod.Namespace, pod)
		for _, b := range budgets {
			_ = d.client.PolicyV1().PodDisruptionBudgets(b.Namespace).Delete(ctx, b.Name, metav1.DeleteOptions{})
		}
	case noBackOff:
		for apierrors.IsTooManyRequests(err) && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond) // a round trip
			err = d.evict(ctx, pod)
		}
	case retriesByName:
		time.Sleep(5 * time.Second)
		return d.evict(ctx, pod)
	case leaksGoroutine:
		if d.refusals[pod.UID] == 1 {
			go func() { make(chan error) <- err }()
		}
	}
	return err
}

func (d *smallDrain) budgets(ctx context.Context, namespace string, pod corev1.Pod) ([]policyv1.PodDisruptionBudget, error) {
	list, err := d.client.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(b policyv1.PodDisruptionBudget) bool {
		selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
		return err != nil || !selector.Matches(labels.Set(pod.Labels))
	}), nil
}

func (d *smallDrain) evict(ctx context.Context, pod corev1.Pod) error {
	options := metav1.NewPreconditionDeleteOptions(string(pod.UID))
	switch d.quirk {
	case zeroGrace:
		options.GracePeriodSeconds = ptr.To[int64](0)
	case fixedGrace:
		options.GracePeriodSeconds = ptr.To[int64](30)
	case cappedGrace:
		options.GracePeriodSeconds = ptr.To(min(600, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 30)))
	case retriesByName:
		options = nil
	}
	return d.client.PolicyV1().Evictions(pod.Namespace).Evict(ctx, &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: options,
	})
}

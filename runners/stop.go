package runners

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// Stop deletes a workload, and waits until it and its pods, of every revision, are gone.
// The workload goes last, so Stop can be run again after an interruption. It is no error if there is none.
func Stop(ctx context.Context, c kubernetes.Interface, ref Ref, opts ...Option) error {
	o, err := ref.operation(ctx, c, opts)
	if err == nil {
		_, err = o.result("stop", o.stop(ctx, ref.client(c), ref.Name))
	}
	return err
}

func (o *operation) stop(ctx context.Context, api kindClient, name string) error {
	workload, err := o.find(ctx, api, name)
	if workload == nil {
		return err
	}
	owns, err := o.ownership(ctx, workload)
	if err != nil {
		return err
	}
	if err := o.retry(ctx, func(ctx context.Context) error {
		return deleteExactly(ctx, api, workload, ptr.To(metav1.DeletePropagationForeground))
	}); err != nil {
		return err
	}
	o.logger.Info("deleted", "workload", o.subject)
	return o.deadline.Until(ctx, func(ctx context.Context) (bool, error) {
		now, err := api.get(ctx, name)
		if err != nil && !apierrors.IsNotFound(err) {
			return false, err
		}
		obstacle := ""
		if !gone(workload, now, err) {
			obstacle = fmt.Sprintf("; the workload has the finalizers %v", now.GetFinalizers())
		}
		pods, err := o.listPods(ctx, workloadPods(workload))
		if err != nil {
			return false, err
		}
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !owns(&pod) })
		obstacle = describeLeftPods(pods) + obstacle
		err = o.report(Startup(pods, 0), obstacle)
		return obstacle == "" || err != nil, err
	})
}

// ownership returns the test for a workload's pods, which for a Deployment must outlast its ReplicaSets.
func (o *operation) ownership(ctx context.Context, workload metav1.Object) (func(*corev1.Pod) bool, error) {
	owners := []metav1.Object{workload}
	var err error
	if _, ok := workload.(*appsv1.Deployment); ok {
		err = o.retry(ctx, func(ctx context.Context) error {
			sets, err := o.client.AppsV1().ReplicaSets(o.namespace).List(ctx, workloadPods(workload))
			if err != nil {
				return err
			}
			for i := range sets.Items {
				if controls(workload, &sets.Items[i]) {
					owners = append(owners, &sets.Items[i])
				}
			}
			return nil
		})
	}
	return func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(owners, func(owner metav1.Object) bool { return controls(owner, pod) })
	}, err
}

// describeLeftPods names pods that should be gone, with what may hold them.
func describeLeftPods(pods []corev1.Pod) string {
	if len(pods) == 0 {
		return ""
	}
	var texts []string
	for i := range pods {
		text := idOfPod(&pods[i]).String()
		if finalizers := pods[i].Finalizers; len(finalizers) > 0 {
			text += " held by " + strings.Join(finalizers, " and ")
		}
		texts = append(texts, text)
	}
	slices.Sort(texts)
	return "; not yet gone: " + firstFew(texts)
}

package openshift

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

// privilegedFor admits a privileged pod only if it runs as a listed service account, or one of them creates it.
func privilegedFor(accounts ...string) reactors.Hook {
	privileged := func(c corev1.Container) bool {
		return c.SecurityContext != nil && ptr.Deref(c.SecurityContext.Privileged, false)
	}
	return reactors.Validating("security-context-constraints", func(r *reactors.Request[*corev1.Pod]) error {
		if r.Operation != admissionv1.Create || !slices.ContainsFunc(slices.Concat(r.Object.Spec.InitContainers, r.Object.Spec.Containers), privileged) {
			return nil
		}
		runsAs := "system:serviceaccount:" + r.Object.Namespace + ":" + r.Object.Spec.ServiceAccountName
		if slices.Contains(accounts, runsAs) || slices.Contains(accounts, r.Actor) {
			return nil
		}
		return fmt.Errorf("%s may not run privileged containers", runsAs)
	})
}

func TestOnlyListedAccountsGetPrivilegedPods(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Admit(privilegedFor("system:serviceaccount:default:router")))
		router, web, debug := sim.Deployment("router", 1), sim.Deployment("web", 1), sim.Pod("debug")
		for _, spec := range []*corev1.PodSpec{&router.Spec.Template.Spec, &web.Spec.Template.Spec, &debug.Spec} {
			spec.Containers[0].SecurityContext = &corev1.SecurityContext{Privileged: ptr.To(true)}
		}
		router.Spec.Template.Spec.ServiceAccountName = "router"
		require.NoError(t, c.Add(router, web, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "router"}}))
		require.NoError(t, c.Settle())

		require.Len(t, c.Pods(sim.Ready, sim.OwnedBy(router)), 1)
		require.Empty(t, c.Pods(sim.OwnedBy(web)))
		conditions := sim.Get[*appsv1.Deployment](c, "web").Status.Conditions
		failure := conditions[slices.IndexFunc(conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentReplicaFailure })]
		require.Contains(t, failure.Message, "system:serviceaccount:default:default may not run privileged containers")

		createAs := func(account string) error {
			client, err := c.ClientAs("default", account)
			require.NoError(t, err)
			_, err = client.CoreV1().Pods("default").Create(t.Context(), debug, metav1.CreateOptions{})
			return err
		}
		require.True(t, apierrors.IsForbidden(createAs("default")))
		require.NoError(t, createAs("router"))
	}, sim.WithNodes(1))
}

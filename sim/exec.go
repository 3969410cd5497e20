package sim

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/store"
)

// Exec runs a command in a running container, in no virtual time. The container may be "" if the pod has only
// one. A command that exits with another code than 0 gives client-go's exec.CodeExitError, beside its output.
//
// Programs are those of kubeletsim.OnExec, and cat, echo, false, hostname, ls, mkdir, printenv, rm, touch, true and
// "sh -c" with quotes, variables, $(…), >, >>, &&, || and ;. Anything else is an error that says so.
func (c *Cluster) Exec(ctx context.Context, namespace, pod, container string, command ...string) (stdout, stderr string, err error) {
	if err := cmp.Or(ctx.Err(), c.needKubelets()); err != nil {
		return "", "", err
	}
	err = c.engine.Do(func() (err error) {
		stdout, stderr, err = c.kubelets.Exec(store.Key{Namespace: cmp.Or(namespace, metav1.NamespaceDefault), Name: pod}, container, command)
		return err
	})
	return stdout, stderr, err
}

package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/exec"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/runners/internal/arguments"
)

// An Executor runs a command in a running container. A simulated cluster is one, and package podexec has that of
// a real cluster. An exit code other than 0 gives an error that is, or wraps, client-go's exec.ExitError.
type Executor interface {
	Exec(ctx context.Context, namespace, pod, container string, command ...string) (stdout, stderr string, err error)
}

// probeFile is what CheckMount writes and removes.
const probeFile = ".runners-mount-check"

// Exec waits until a member's container runs, runs a command in it, once, and returns its
// standard output. No shell reads the words. An error includes the standard error.
func (m *Members) Exec(ctx context.Context, ordinal int, command ...string) (stdout string, err error) {
	err = m.doExec(ctx, "exec in", [][]string{command}, func(set *appsv1.StatefulSet) error {
		stdout, err = m.execOnce(ctx, set, ordinal, command)
		return err
	})
	return stdout, err
}

// ExecAll is [Members.Exec] in every member in turn, once they all run. It goes on after one
// that fails, and returns the standard output of each, by ordinal, and all their errors.
func (m *Members) ExecAll(ctx context.Context, command ...string) (map[int]string, error) {
	outputs := map[int]string{}
	return outputs, m.doExec(ctx, "exec in", [][]string{command}, func(set *appsv1.StatefulSet) error {
		return m.inEach(ctx, set, func(ordinal int, pod *corev1.Pod) (err error) {
			outputs[ordinal], err = m.run(ctx, pod, command)
			return err
		})
	})
}

// CheckHostnames runs "hostname" in every member. If one's is not its pod's name, the error wraps [ErrUnexpected].
func (m *Members) CheckHostnames(ctx context.Context) error {
	return m.doExec(ctx, "check the hostnames of", nil, func(set *appsv1.StatefulSet) error {
		return m.inEach(ctx, set, func(_ int, pod *corev1.Pod) error {
			output, err := m.probe(ctx, pod, "hostname")
			got := strings.TrimSpace(output)
			if ptr.Deref(pod.Spec.SetHostnameAsFQDN, false) {
				got, _, _ = strings.Cut(got, ".")
			}
			if want := pod.Name[:min(len(pod.Name), validation.DNS1123LabelMaxLength)]; err == nil && got != want {
				return fmt.Errorf("%w: %s has the hostname %q", ErrUnexpected, pod.Name, strings.TrimSpace(output))
			}
			return err
		})
	})
}

// CheckMount checks that every member has a volume mounted at a folder, can list it and, unless it is
// read-only, can create and remove a file there. If not, the error wraps [ErrUnexpected].
func (m *Members) CheckMount(ctx context.Context, folder string) error {
	if !path.IsAbs(folder) {
		return fmt.Errorf("runners: the folder %q must be an absolute path", folder)
	}
	folder = path.Clean(folder)
	return m.doExec(ctx, "check the mounts of", nil, func(set *appsv1.StatefulSet) error {
		return m.inEach(ctx, set, func(_ int, pod *corev1.Pod) error {
			mounted, writable := mountAt(pod, m.containerOf(pod), folder)
			if !mounted {
				return fmt.Errorf("%w: the container %s of %s mounts no volume at %s", ErrUnexpected, m.containerOf(pod), pod.Name, folder)
			}
			commands := [][]string{{"ls", folder}}
			if file := path.Join(folder, probeFile); writable {
				commands = append(commands, []string{"touch", file}, []string{"rm", "-f", file})
			}
			for _, command := range commands {
				if _, err := m.probe(ctx, pod, command...); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// A Replication is a write at one member that should come to show at another.
type Replication struct {
	From, To    int      // ordinals
	Write, Read []string // commands
	// Want is what Read should print, apart from white space at either end. Choose what is not there already.
	Want string
}

// CheckReplication runs the write once, and then the read until it prints what it should.
// A read that fails is tried again, since a key may be missing at first.
func (m *Members) CheckReplication(ctx context.Context, r Replication) error {
	return m.doExec(ctx, "check the replication of", [][]string{r.Write, r.Read}, func(set *appsv1.StatefulSet) error {
		if err := checkOrdinals(set, r.From, r.To); err != nil {
			return err
		}
		if _, err := m.execOnce(ctx, set, r.From, r.Write); err != nil {
			return err
		}
		return m.config.clear(ctx, func(ctx context.Context) (string, error) {
			now, err := m.read(ctx, set)
			if err != nil {
				return "", err
			}
			if obstacle := now.lacks(r.To, m.runs); obstacle != "" {
				return obstacle, nil
			}
			output, err := m.run(ctx, now.pods[r.To], r.Read)
			if got, want := strings.TrimSpace(output), strings.TrimSpace(r.Want); err != nil || got != want {
				return fmt.Sprintf("%s printed %q, and should print %q", now.pods[r.To].Name, got, want), err
			}
			return "", nil
		})
	})
}

func (m *Members) doExec(ctx context.Context, verb string, commands [][]string, work func(*appsv1.StatefulSet) error) error {
	if slices.ContainsFunc(commands, func(command []string) bool { return len(command) == 0 }) {
		return errors.New("runners: a command must not be empty")
	}
	if m != nil && m.config != nil && arguments.IsNil(m.executor) {
		return errors.New("runners: to run commands, give NewMembers an Executor")
	}
	return m.do(ctx, verb, work)
}

func (m *Members) execOnce(ctx context.Context, set *appsv1.StatefulSet, ordinal int, command []string) (string, error) {
	if err := checkOrdinals(set, ordinal); err != nil {
		return "", err
	}
	r, err := m.await(ctx, set, func(r *roster) string { return r.lacks(ordinal, m.runs) })
	if err != nil {
		return "", err
	}
	return m.run(ctx, r.pods[ordinal], command)
}

func (m *Members) inEach(ctx context.Context, set *appsv1.StatefulSet, visit func(ordinal int, pod *corev1.Pod) error) error {
	r, err := m.await(ctx, set, func(r *roster) string { return r.anyLacks(m.runs) })
	if err != nil {
		return err
	}
	var errs []error
	for i := 0; i < memberCount(r.set); i++ {
		ordinal := firstOrdinal(r.set) + i
		err := visit(ordinal, r.pods[ordinal])
		if errs = append(errs, err); err != nil && ctx.Err() != nil {
			break
		}
	}
	return errors.Join(errs...)
}

func (m *Members) run(ctx context.Context, pod *corev1.Pod, command []string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, m.config.timeout, ErrTimeout)
	defer cancel()
	m.config.logger.DebugContext(ctx, "exec", "pod", m.namespace+"/"+pod.Name, "program", command[0])
	stdout, stderr, err := m.executor.Exec(ctx, m.namespace, pod.Name, m.containerOf(pod), slices.Clone(command)...)
	if err != nil && errors.Is(context.Cause(ctx), ErrTimeout) {
		err = fmt.Errorf("%w after %s: %w", ErrTimeout, m.config.timeout, err)
	}
	if stderr = strings.TrimSpace(stderr); err != nil && stderr != "" {
		err = fmt.Errorf("%w: %s", err, stderr)
	}
	return stdout, during(err, "%s in %s", command[0], pod.Name) // the arguments may hold a password
}

// probe runs a command that is safe to repeat, until it gets as far as an exit code.
func (m *Members) probe(ctx context.Context, pod *corev1.Pod, command ...string) (stdout string, err error) {
	err = m.config.insist(ctx, func(ctx context.Context) (err error) {
		stdout, err = m.run(ctx, pod, command)
		if exit := exec.ExitError(nil); errors.As(err, &exit) {
			return fmt.Errorf("%w: %w", ErrUnexpected, err)
		}
		return err
	})
	return stdout, err
}

func (m *Members) containerOf(pod *corev1.Pod) string {
	name := cmp.Or(m.Container, pod.Annotations["kubectl.kubernetes.io/default-container"])
	if name == "" && len(pod.Spec.Containers) > 0 {
		return pod.Spec.Containers[0].Name
	}
	return name
}

// runs is also true of a pod that has no such container, so that the exec says so and nobody waits for it.
func (m *Members) runs(pod *corev1.Pod) bool {
	name, statuses := m.containerOf(pod), slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses)
	if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == name }); i >= 0 {
		return statuses[i].State.Running != nil
	}
	return pod.Status.Phase == corev1.PodRunning
}

func mountAt(pod *corev1.Pod, container, folder string) (mounted, writable bool) {
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, mount := range c.VolumeMounts {
			if c.Name == container && path.Join("/", mount.MountPath) == folder {
				return true, !mount.ReadOnly && !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && readOnly(&v) })
			}
		}
	}
	return false, false
}

func readOnly(v *corev1.Volume) bool {
	return v.ConfigMap != nil || v.Secret != nil || v.DownwardAPI != nil || v.Projected != nil || v.Image != nil ||
		v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ReadOnly || v.NFS != nil && v.NFS.ReadOnly || v.CSI != nil && ptr.Deref(v.CSI.ReadOnly, false)
}

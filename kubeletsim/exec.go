package kubeletsim

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/exec"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/kubeletsim/internal/shell"
)

// A Process is a command that runs in a container, as [OnExec] sees it. Its methods
// work only until the function that was given it returns.
//
// Files under a claim's mount outlive the pod, those under an emptyDir's outlive the container,
// and those under a hostPath's stay on the node. ConfigMaps and Secrets show as read-only
// files. Any others last until the container restarts.
type Process struct {
	Args           []string    // the program's name first
	Pod            *corev1.Pod // a copy
	Container      string
	Stdout, Stderr io.Writer

	system atomic.Pointer[shell.System]
}

func (p *Process) open() *shell.System {
	system := p.system.Load()
	if system == nil {
		panic("kubeletsim: a Process was used outside the function that it was given to")
	}
	return system
}

// Hostname returns the container's host name.
func (p *Process) Hostname() string { return p.open().Hostname }

// Getenv returns a variable of the container's environment, or "".
func (p *Process) Getenv(name string) string { return p.open().Env[name] }

// ReadFile returns a file. If there is none, the error is fs.ErrNotExist.
func (p *Process) ReadFile(name string) ([]byte, error) { return p.open().Files.ReadFile(name) }

// WriteFile writes a file, and makes any directories that it needs.
func (p *Process) WriteFile(name string, data []byte) error {
	return p.open().Files.WriteFile(name, data)
}

// ReadDir returns the sorted names in a directory.
func (p *Process) ReadDir(name string) ([]string, error) { return p.open().Files.ReadDir(name) }

// RemoveAll removes a file or a directory, which need not exist.
func (p *Process) RemoveAll(name string) error { return p.open().Files.RemoveAll(name) }

// Exec runs a command in a container. The caller holds the engine's lock.
func (k *kubelets) Exec(key store.Key, container string, command []string) (stdout, stderr string, err error) {
	entry := k.pods.Entry(key)
	switch {
	case len(command) == 0:
		return "", "", errors.New("there is no command to run")
	case entry == nil:
		return "", "", apierrors.NewNotFound(corev1.Resource("pods"), key.Name)
	}
	system, err := k.enter(entry, container)
	if err != nil {
		return "", "", err
	}
	var out, errOut strings.Builder
	code, err := system.Run(command, &out, &errOut)
	if err == nil && code != 0 {
		err = exec.CodeExitError{Err: fmt.Errorf("command terminated with exit code %d", code), Code: code}
	}
	return out.String(), errOut.String(), err
}

// enter returns what a command sees of a container, or says why none can run in it.
func (k *kubelets) enter(entry *store.Entry, container string) (*shell.System, error) {
	pod := entry.Object.(*corev1.Pod)
	spec, err := chooseContainer(pod, container)
	switch {
	case err != nil:
		return nil, err
	case podstate.Finished(pod):
		return nil, fmt.Errorf("cannot exec into a container in a completed pod; current phase is %s", pod.Status.Phase)
	case pod.Spec.NodeName == "" && pod.Status.Phase != corev1.PodRunning:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("pod %s does not have a host assigned", pod.Name))
	}
	if err := k.reach(entry, "Post", "exec", spec.Name); err != nil {
		return nil, err
	}
	status := reportedStatus(entry, spec.Name)
	if status == nil || status.State.Running == nil {
		return nil, apierrors.NewInternalError(fmt.Errorf("unable to upgrade connection: container not found (%q)", spec.Name))
	}
	system := &shell.System{Files: k.tree(entry, spec, status.ContainerID)}
	system.Hostname, system.FQDN = hostnames(pod)
	system.Env = k.environment(pod, spec, system.Hostname)
	system.Scripted = func(name string) shell.Program {
		run := k.scriptOf(pod, spec.Name).programs[name]
		if run == nil {
			return nil
		}
		return func(args []string, stdout, stderr io.Writer) (code int, err error) {
			p := &Process{Args: slices.Clone(args), Pod: pod.DeepCopy(), Container: spec.Name, Stdout: stdout, Stderr: stderr}
			p.system.Store(system)
			defer p.system.Store(nil)
			err = k.engine.RunHook("OnExec "+name, func() { code = run(p) & 0xff })
			return code, err
		}
	}
	return system, nil
}

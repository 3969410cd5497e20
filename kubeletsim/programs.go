package kubeletsim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Logs has containers write lines to their log: those that run now, and each one as it starts from
// now on. They follow the lines of earlier scripts, until [Defaults] forgets them. Read them through pods/log, with a real client.
func Logs(lines ...string) Behavior {
	var texts []string
	for _, line := range lines {
		texts = append(texts, strings.Split(strings.TrimSuffix(line, "\n"), "\n")...)
	}
	return Behavior{aspect: logAspect, apply: func(s *script) {
		for _, text := range texts {
			s.logs = append(s.logs, logLine{s.given, text})
		}
	}}
}

// OnExec has run answer the commands whose program has that name, whatever its folder, and return their
// exit code. It runs under the cluster's lock, so it must not block, or call the cluster or a client.
func OnExec(program string, run func(*Process) (exitCode int)) Behavior {
	b := Behavior{aspect: execAspect, topic: program, apply: func(s *script) { s.programs = with(s.programs, program, run) }}
	if program == "" || strings.ContainsAny(program, "/ ") || run == nil {
		b.err = fmt.Errorf("OnExec(%q): want the name of a program, without folder or arguments, and a function", program)
	}
	return b
}

// Uses has running containers use so much "cpu", "memory" or "ephemeral-storage", instead of half of what
// they request and at least 1m or 1Mi. Usage decides whether a node is under pressure, and whom it evicts first.
func Uses(name corev1.ResourceName, quantity string) Behavior {
	amount, err := resource.ParseQuantity(quantity)
	b := Behavior{aspect: usageAspect, topic: string(name), apply: func(s *script) { s.uses = with(s.uses, name, amount) }}
	if err != nil || amount.Sign() < 0 || name != corev1.ResourceCPU && !slices.Contains(pressured[:], name) {
		b.err = fmt.Errorf(`Uses(%q, %q): want cpu, memory or ephemeral-storage, and a quantity that is not negative, such as "500m" or "2Gi"`, name, quantity)
	}
	return b
}

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	next := map[K]V{}
	maps.Copy(next, m)
	next[key] = value
	return next
}

// scriptOf returns the script of a pod's container, whether or not the pod has a worker.
func (k *Kubelets) scriptOf(pod *corev1.Pod, name string) *script {
	w := &worker{Kubelets: k, pod: pod}
	w.layOut()
	if i := slices.IndexFunc(w.containers, func(c container) bool { return w.spec(&c).Name == name }); i >= 0 {
		return w.scriptFor(&w.containers[i])
	}
	return &k.unscripted
}

// used returns how much of a resource a container uses while it runs.
func (k *Kubelets) used(pod *corev1.Pod, spec *corev1.Container, name corev1.ResourceName) resource.Quantity {
	if amount, scripted := k.scriptOf(pod, spec.Name).uses[name]; scripted {
		return amount
	}
	requested := spec.Resources.Requests[name]
	if name == corev1.ResourceCPU {
		return *resource.NewMilliQuantity(max(requested.MilliValue()/2, 1), resource.DecimalSI)
	}
	return *resource.NewQuantity(max(bytesOf(requested)/2, 1<<20), resource.BinarySI)
}

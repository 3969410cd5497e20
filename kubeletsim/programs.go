package kubeletsim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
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

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	next := map[K]V{}
	maps.Copy(next, m)
	next[key] = value
	return next
}

// scriptOf returns the script of a pod's container, whether or not the pod has a worker.
func (k *kubelets) scriptOf(pod *corev1.Pod, name string) *script {
	w := &worker{kubelets: k, pod: pod}
	w.layOut()
	if i := slices.IndexFunc(w.containers, func(c container) bool { return w.spec(&c).Name == name }); i >= 0 {
		return w.scriptFor(&w.containers[i])
	}
	return &k.unscripted
}

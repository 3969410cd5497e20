package kubeletsim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	firstMountWait = 500 * time.Millisecond
	maxMountWait   = 2*time.Minute + 2*time.Second
	// rootCA is the ConfigMap that a real cluster has in every namespace.
	rootCA = "kube-root-ca.crt"
)

// A reference names something that a pod may have to wait for.
type reference struct {
	kind referenceKind
	store.Key
}

type referenceKind uint8

const (
	configMapKind referenceKind = iota
	secretKind
	claimKind
	driverKind
	attachmentKind // its key is a node and a volume
)

// mounts is the state of a pod's volumes.
type mounts struct {
	claimed bool // those of its claims are in place
	done    bool
	awaited bool // what was missing may have come, so the next try is work in progress
	retryAt time.Time
	wait    time.Duration
}

// lookUp reports whether the object exists, and has the key if one is given.
func (k *kubelets) lookUp(ref reference, key string, binaryToo bool) (exists, hasKey bool) {
	if ref.kind == secretKind {
		secret := k.secrets.Get(ref.Key)
		if exists = secret != nil; exists {
			_, hasKey = secret.Data[key]
			_, unconverted := secret.StringData[key] // a fixture's
			hasKey = hasKey || unconverted || secret.Annotations[kinds.AssumedAnnotation] != ""
		}
	} else if configMap := k.configMaps.Get(ref.Key); configMap != nil {
		_, hasKey = configMap.Data[key]
		_, binary := configMap.BinaryData[key]
		exists, hasKey = true, hasKey || binary && binaryToo || configMap.Annotations[kinds.AssumedAnnotation] != ""
	}
	return exists, hasKey || key == ""
}

// A need is a pod's use of a ConfigMap or a Secret, or of one key of it.
type need struct {
	secret, volume bool
	name, key      string
	optional       *bool
}

// lacks says what is missing, in the kubelet's words, and has the worker woken when that changes.
func (w *worker) lacks(n need) string {
	if w.entry.Fixture || ptr.Deref(n.optional, false) || !n.secret && n.name == rootCA {
		return ""
	}
	ref, kind := reference{configMapKind, store.Key{Namespace: w.pod.Namespace, Name: n.name}}, "ConfigMap"
	if n.secret {
		ref.kind, kind = secretKind, "Secret"
	}
	exists, hasKey := w.lookUp(ref, n.key, n.volume)
	if exists && hasKey {
		return ""
	}
	w.await(ref)
	switch {
	case !exists:
		return fmt.Sprintf("%s %q not found", strings.ToLower(kind), n.name)
	case !n.volume:
		return fmt.Sprintf("couldn't find key %s in %s %s/%s", n.key, kind, ref.Namespace, n.name)
	case n.secret:
		return "references non-existent secret key: " + n.key
	}
	return "configmap references non-existent config key: " + n.key
}

func (w *worker) await(ref reference) {
	if slices.Contains(w.awaiting, ref) {
		return
	}
	if w.waiters[ref] == nil {
		w.waiters[ref] = map[*worker]struct{}{}
	}
	w.waiters[ref][w], w.awaiting = struct{}{}, append(w.awaiting, ref)
}

func (w *worker) stopAwaiting() {
	for _, ref := range w.awaiting {
		if delete(w.waiters[ref], w); len(w.waiters[ref]) == 0 {
			delete(w.waiters, ref)
		}
	}
	w.awaiting = nil
}

// provided has the pods that miss an object try again, in their own time.
func (k *kubelets) provided(ref reference) {
	if len(k.waiters[ref]) == 0 {
		return
	}
	for _, w := range slices.SortedFunc(maps.Keys(k.waiters[ref]), func(a, b *worker) int { return store.KeyOf(a.pod).Compare(store.KeyOf(b.pod)) }) {
		w.stopAwaiting()
		w.mounts.awaited = true
		for i := range w.containers {
			c := &w.containers[i]
			c.awaited = c.awaited || c.failure != nil && c.failure.reason == configError
		}
		k.podQueue.Add(w.entry)
	}
}

const configError = "CreateContainerConfigError"

func (w *worker) envFailure(c *container) *failure {
	problem := w.envProblem(w.spec(c))
	if problem == "" {
		return nil
	}
	w.recordPull(c)
	w.warning(c, "Failed", "Error: "+problem)
	return &failure{configError, problem}
}

func (w *worker) envProblem(spec *corev1.Container) (problem string) {
	check := func(n need) {
		if problem == "" {
			problem = w.lacks(n)
		}
	}
	for _, from := range spec.EnvFrom {
		if ref := from.ConfigMapRef; ref != nil {
			check(need{name: ref.Name, optional: ref.Optional})
		} else if ref := from.SecretRef; ref != nil {
			check(need{secret: true, name: ref.Name, optional: ref.Optional})
		}
	}
	for _, env := range spec.Env {
		if env.ValueFrom == nil {
			continue
		}
		if ref := env.ValueFrom.ConfigMapKeyRef; ref != nil {
			check(need{name: ref.Name, key: ref.Key, optional: ref.Optional})
		} else if ref := env.ValueFrom.SecretKeyRef; ref != nil {
			check(need{secret: true, name: ref.Name, key: ref.Key, optional: ref.Optional})
		}
	}
	return problem
}

// mount reports whether the pod's volumes are in place, and otherwise tries when that is due.
func (w *worker) mount() bool {
	m := &w.mounts
	if m.done {
		return true
	}
	if m.claimed = m.claimed || w.claimsReady(); !m.claimed {
		return false
	}
	if m.wait > 0 && m.retryAt.Before(w.now) { // the tries since then would all have failed unheard
		m.retryAt = w.now.Add(m.wait - w.now.Sub(m.retryAt)%m.wait)
	}
	if !m.retryAt.After(w.now) {
		if m.done = w.tryMounts(); m.done {
			w.probeEpoch = w.now.Add(probeOffset)
			return true
		}
		m.wait = min(max(2*m.wait, firstMountWait), maxMountWait)
		m.retryAt, m.awaited = w.now.Add(m.wait), false
	}
	if m.awaited || w.mayWarn() || m.wait < maxMountWait {
		w.due(m.retryAt, m.awaited)
	}
	return false
}

func (w *worker) tryMounts() (ok bool) {
	ok = true
	for i := range w.pod.Spec.Volumes {
		v := &w.pod.Spec.Volumes[i]
		if problem := w.volumeProblem(v); problem != "" && w.uses(v) {
			w.warning(nil, "FailedMount", fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", v.Name, problem))
			ok = false
		}
	}
	return ok
}

func (w *worker) uses(v *corev1.Volume) bool {
	for c := range podstate.Containers(&w.pod.Spec) {
		if slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name }) ||
			slices.ContainsFunc(c.VolumeDevices, func(d corev1.VolumeDevice) bool { return d.Name == v.Name }) {
			return true
		}
	}
	return false
}

func (w *worker) volumeProblem(v *corev1.Volume) string {
	var problems []string
	check := func(secret bool, name string, items []corev1.KeyToPath, optional *bool) {
		n := need{secret: secret, volume: true, name: name, optional: optional}
		problem := w.lacks(n)
		for i := 0; i < len(items) && problem == ""; i++ {
			n.key = items[i].Key
			problem = w.lacks(n)
		}
		if problem != "" && !slices.Contains(problems, problem) {
			problems = append(problems, problem)
		}
	}
	switch {
	case v.ConfigMap != nil:
		check(false, v.ConfigMap.Name, v.ConfigMap.Items, v.ConfigMap.Optional)
	case v.Secret != nil:
		check(true, v.Secret.SecretName, v.Secret.Items, v.Secret.Optional)
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			if s := source.ConfigMap; s != nil {
				check(false, s.Name, s.Items, s.Optional)
			} else if s := source.Secret; s != nil {
				check(true, s.Name, s.Items, s.Optional)
			}
		}
	}
	return aggregate(problems)
}

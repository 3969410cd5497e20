package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/podstate"
)

// pod says why a pod is not Ready.
func (x *Explainer) pod(pod *corev1.Pod) *cause {
	switch {
	case pod.DeletionTimestamp != nil:
		return x.terminating(pod)
	case pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase != corev1.PodFailed && podstate.Ready(pod):
		return nil
	}
	return x.once("pod", pod, func() *cause {
		f := about(pod, "Pending", "is Pending")
		switch pod.Status.Phase {
		case corev1.PodFailed:
			return x.dueTo(about(pod, "Failed", "has failed"), failed(pod))
		case corev1.PodRunning, corev1.PodUnknown:
			f = about(pod, "NotReady", "is not Ready")
		}
		if held := x.held(pod); held != nil {
			return x.dueTo(f, held)
		}
		waits, start := x.surroundings(pod), x.start(pod, false)
		switch {
		case waits == nil:
			return x.dueTo(f, start)
		case waits.outlook.Helps && !start.outlook.Helps:
			return x.dueTo(f, waits, start)
		}
		return x.dueTo(f, waits).plus(start.outlook.Wait)
	})
}

// relapse returns a cause for a pod that is Ready only between its crashes.
func (x *Explainer) relapse(pod *corev1.Pod) *cause {
	restarted := slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 })
	if !restarted || podstate.Finished(pod) || x.held(pod) != nil || !x.kubelets.Life(x.entry(pod), false).Stuck() {
		return nil
	}
	return x.dueTo(about(pod, "NotReady", "is Ready only for the moment"), x.start(pod, false))
}

// held returns a cause if neither the scheduler nor a kubelet will touch the pod.
func (x *Explainer) held(pod *corev1.Pod) *cause {
	switch {
	case x.kubelets == nil:
		return of(pod, "ControllerOff", "the cluster is API-only, so nothing runs it").root(unless("write its status yourself"))
	case x.entry(pod).Held && x.entry(pod).Dumped:
		return of(pod, "AsDumped", "it is as the dump shows it"+complaintOf(pod)).root(unless("mend that, and take a new dump"))
	case x.entry(pod).Held:
		return of(pod, "Fixture", "it is a fixture, which keeps the status that it was given").root(unless("give it to HandOver"))
	}
	return nil
}

// complaintOf returns what a pod's status says is wrong with it, after a colon, or "".
func complaintOf(pod *corev1.Pod) string {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := c.State.Waiting; waiting != nil && waiting.Reason != "" && waiting.Reason != "PodInitializing" {
			return strings.TrimSuffix(fmt.Sprintf(": container %s is in %s: %s", c.Name, waiting.Reason, waiting.Message), ": ")
		}
	}
	for _, c := range pod.Status.Conditions {
		if c.Status == corev1.ConditionFalse && c.Message != "" {
			message, _, _ := strings.Cut(c.Message, " preemption: ")
			return ": " + message
		}
	}
	return ""
}

// surroundings says what a pod waits for before its kubelet can get on with it.
func (x *Explainer) surroundings(pod *corev1.Pod) *cause {
	if pod.Spec.NodeName == "" {
		return x.unscheduled(pod)
	}
	if x.nodeNamed(pod.Spec.NodeName) == nil && !x.entry(pod).Fixture {
		return nodeGone(pod).root(unless("bring the node back; the pod is otherwise deleted in about a minute"))
	}
	if down := x.kubeletDown(pod.Spec.NodeName); down != nil {
		return down
	}
	return x.volumes(pod)
}

func nodeGone(pod *corev1.Pod) fact {
	return fact{object: join("", "Node", pod.Spec.NodeName), reason: "NodeMissing", text: "its node, " + pod.Spec.NodeName + ", does not exist"}
}

func failed(pod *corev1.Pod) *cause {
	remedy, message := unless("replace it: a pod that has failed never runs again"), strings.TrimSpace(pod.Status.Message)
	switch {
	case strings.HasPrefix(message, "Pod was rejected"):
		return of(pod, "Rejected", "its kubelet rejected it: "+strings.TrimPrefix(message, "Pod was rejected: ")).root(remedy)
	case pod.Status.Reason == "Evicted":
		return of(pod, "Evicted", "its kubelet evicted it: "+strings.Split(message, ". ")[0]).root(remedy)
	case message != "":
		return of(pod, "Exited", message).root(remedy)
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if exit := c.State.Terminated; exit != nil && exit.ExitCode != 0 {
			return of(pod, "Exited", fmt.Sprintf("its container %s exited with code %d (%s)", c.Name, exit.ExitCode, cmp.Or(exit.Reason, "Error"))).root(remedy)
		}
	}
	return of(pod, "Unknown", "its status does not say why").root(remedy)
}

// hitches has a reason, a sentence about the container and the detail, and a remedy for those that last.
var hitches = [...]struct{ reason, text, remedy string }{
	forecast.Starting:      {"Starting", "its containers are starting", ""},
	forecast.Initializing:  {"Initializing", "its {container} has yet to finish", ""},
	forecast.Warming:       {"Starting", "its {container} has yet to become ready", ""},
	forecast.BackingOff:    {"BackOff", "its {container} backs off after a failure that will pass", ""},
	forecast.Unmountable:   {"MissingReference", "a volume cannot be mounted: {detail}", "create what is missing, or mark the reference optional"},
	forecast.Unconfigured:  {"MissingReference", "its {container} cannot be configured: {detail}", "create what is missing, or mark the reference optional"},
	forecast.Unpullable:    {"ImagePull", "the image of its {container}, {detail}, cannot be pulled", "correct the image, or make it pullable"},
	forecast.NeverStarts:   {"NeverStarts", "its {container} never starts", "change its script"},
	forecast.NeverExits:    {"NeverExits", "its {container} never finishes", "change its script"},
	forecast.KeepsExiting:  {"CrashLoop", "its {container} exits ({detail}) each time that it runs", "stop the container exiting"},
	forecast.FailsStartup:  {"StartupProbe", "its {container} is killed before it passes its startup probe", "give the probe more time, or have the container start sooner"},
	forecast.FailsLiveness: {"LivenessProbe", "its {container} keeps failing its liveness probe", "have the container pass the probe"},
	forecast.NeverReady:    {"NeverReady", "its {container} never becomes ready", "have the container become ready"},
}

var notFound = regexp.MustCompile(`(configmap|secret) "([^"]+)" not found`)

// start says what stands between a pod on a working node and being Ready. It is never nil.
func (x *Explainer) start(pod *corev1.Pod, afresh bool) *cause {
	life := x.kubelets.Life(x.entry(pod), afresh)
	hitch := hitches[life.Hitch]
	f := of(pod, hitch.reason, strings.Replace(strings.Replace(hitch.text, "{detail}", life.Detail, 1), "{container}", life.Container, 1))
	if missing := notFound.FindStringSubmatch(life.Detail); missing != nil {
		f.object = join(pod.Namespace, missing[1], missing[2])
	}
	if life.Stuck() {
		return f.root(unless(hitch.remedy))
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if c := podstate.Condition(pod, gate.ConditionType); c == nil || c.Status != corev1.ConditionTrue {
			return of(pod, "ReadinessGate", fmt.Sprintf("its readiness gate %s is not True", gate.ConditionType)).root(unless("have the gate's controller set that condition"))
		}
	}
	return f.root(in(life.ReadyIn))
}

// startTime is how long a new pod like this one takes to be Ready, if it ever is.
func (x *Explainer) startTime(pod *corev1.Pod) time.Duration {
	if x.kubelets == nil {
		return 0
	}
	return x.start(pod, true).outlook.Wait
}

func ownerKind(pod *corev1.Pod) string {
	return ptr.Deref(metav1.GetControllerOfNoCopy(pod), metav1.OwnerReference{}).Kind
}

// replaceable reports whether the pod's controller exists.
func (x *Explainer) replaceable(pod *corev1.Pod) bool {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil {
		return false
	}
	owner, _ := x.engine.Store.Owner(pod, ref)
	return owner != nil
}

// keepsItsPlace reports whether a pod is replaced only once it is gone.
func keepsItsPlace(pod *corev1.Pod) bool {
	return ownerKind(pod) == "StatefulSet" || ownerKind(pod) == "DaemonSet"
}

// replica says why neither a pod nor its replacement is Ready. It is nil for one that is
// Ready, and for one that is over and does not hold up its replacement.
func (x *Explainer) replica(pod *corev1.Pod) *cause {
	if !podstate.Active(pod) && !keepsItsPlace(pod) {
		return nil
	}
	c := x.pod(pod)
	if c == nil {
		return nil
	}
	if pod.DeletionTimestamp == nil {
		expelled := x.expulsion(pod, c)
		if expelled == nil {
			return c
		}
		c = expelled
	}
	if next := x.replacement(pod, ""); c.outlook.Helps && next != nil && !next.outlook.Helps {
		return x.dueTo(c.fact, next)
	}
	longer, d := *c, x.startTime(pod)
	longer.delay, longer.outlook = c.delay+d, c.outlook.after(d)
	return &longer
}

// expulsion returns a cause if a stuck pod will be deleted for a taint of its node, and replaced at once.
func (x *Explainer) expulsion(pod *corev1.Pod, stuck *cause) *cause {
	if stuck.outlook.Helps || !x.replaceable(pod) || keepsItsPlace(pod) || x.held(pod) != nil || x.stopped("taint-eviction-controller") != nil {
		return nil
	}
	if pod.Spec.NodeName != "" && x.nodeNamed(pod.Spec.NodeName) == nil && !x.entry(pod).Fixture {
		return about(pod, "NodeMissing", "will be replaced, since its node is gone").root(in(collectionTime))
	}
	for _, taint := range nodestate.NoExecuteTaints(x.nodeNamed(pod.Spec.NodeName)) {
		i := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return fit.Tolerates([]corev1.Toleration{t}, &taint) })
		if i >= 0 && pod.Spec.Tolerations[i].TolerationSeconds == nil {
			continue
		}
		at := ptr.Deref(taint.TimeAdded, metav1.NewTime(x.now)).Time
		if i >= 0 {
			at = at.Add(seconds(*pod.Spec.Tolerations[i].TolerationSeconds))
		}
		return about(pod, "TaintEviction", fmt.Sprintf("will be replaced when it stops tolerating the taint %s of %s", taint.Key, pod.Spec.NodeName)).root(in(at.Sub(x.now)))
	}
	return nil
}

// replacement says how a pod that took this one's place would fare, were a node closed. It is nil if that cannot be told.
func (x *Explainer) replacement(pod *corev1.Pod, closed string) *cause {
	if x.held(pod) != nil || pod.Spec.NodeName == "" {
		return nil
	}
	if _, known := x.scheduler.Turn(x.entry(pod)); !known {
		return nil
	}
	nowhere, start := x.noPlace(pod, closed), x.start(pod, true)
	if nowhere != nil && (!nowhere.outlook.Helps || start.outlook.Helps) {
		return x.dueTo(of(pod, "ReplacementStuck", "its replacement would be Pending"), nowhere).plus(start.outlook.Wait)
	}
	if !start.outlook.Helps {
		return x.dueTo(of(pod, "ReplacementStuck", "its replacement would not be Ready"), start)
	}
	return nil
}

package drain

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
)

// A podID tells a pod from a later one of the same name.
type podID struct {
	namespace, name string
	uid             types.UID
}

// A trackedPod is a pod that was seen on the node. Its report follows from the rest: see update.
type trackedPod struct {
	PodReport
	pod       *corev1.Pod // as last listed
	listed    bool
	verdict   Verdict
	lookupErr error   // on which the verdict rests
	returned  Verdict // set if it is not to be chased

	accepted bool // its eviction was
	unsure   bool // the last attempt failed in a way that may hide success
	// repeatDeletion is true of a pod that someone deleted before the drain. It is evicted
	// once all the same, as by kubectl, which applies the drain's grace period.
	repeatDeletion   bool
	refusal          refusal
	triedAt, retryAt time.Time

	logged struct {
		Outcome
		Reason
	}
}

func (p *trackedPod) holdsDrain() bool { return p.Outcome != Skipped }

// survey lists the node's pods, classifies them and notes those that have gone.
func (d *drain) survey(ctx context.Context) error {
	d.now = d.clock.Now()
	list, err := call(ctx, d, func(ctx context.Context) (*corev1.PodList, error) {
		onNode := fields.OneTermEqualSelector("spec.nodeName", d.summary.Node)
		return d.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: onNode.String()})
	})
	if err != nil {
		return err
	}
	for _, p := range d.present {
		p.listed = false
	}
	for i := range list.Items {
		if pod := &list.Items[i]; pod.Spec.NodeName == d.summary.Node { // client-go's own fake ignores field selectors
			d.assess(ctx, d.track(ctx, pod))
		}
	}
	d.present = slices.DeleteFunc(d.present, func(p *trackedPod) bool {
		if !p.listed {
			d.noteGone(ctx, p)
		}
		return !p.listed
	})
	return ctx.Err()
}

func (d *drain) track(ctx context.Context, pod *corev1.Pod) *trackedPod {
	id := podID{pod.Namespace, pod.Name, pod.UID}
	p := d.byID[id]
	if p == nil {
		p = &trackedPod{PodReport: PodReport{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}}
		p.repeatDeletion = pod.DeletionTimestamp != nil && condition(pod, corev1.DisruptionTarget).Reason != "EvictionByEvictionAPI"
		p.returned = d.returned(ctx, pod)
		d.byID[id], d.pods, d.present = p, append(d.pods, p), append(d.present, p)
		d.newcomers = d.phase == evicting
		d.mayHaveVolumes = d.mayHaveVolumes || slices.ContainsFunc(pod.Spec.Volumes, attachable)
	}
	p.pod, p.listed = pod, true
	return p
}

func (d *drain) assess(ctx context.Context, p *trackedPod) {
	maxAge := anyAge
	if p.verdict.Action == Wait || p.verdict.Action == Block {
		maxAge = recent
	}
	v, err := d.classify(ctx, p.pod, maxAge)
	terminating := p.pod.DeletionTimestamp != nil
	// What the drain or an earlier run of it has set going must not block it.
	underWay := d.phase == evicting || d.mayHaveCordoned
	p.accepted, p.unsure = p.accepted || p.unsure && terminating, false
	switch {
	case p.accepted && v.Action != Skip && p.verdict.Action == Evict:
		v, err = p.verdict, nil // the one by which it was evicted
	case v.Action != Block:
	case passing(ctx, err) != nil, underWay && terminating:
		v.Action = Wait
	case underWay && v.Reason == ReasonBudget && len(v.Also) == 0:
		v = noObjection()
	}
	if v.Action == Evict && p.returned.Action != "" {
		v = p.returned
	}
	if d.policy.Tier != nil {
		p.Tier = d.policy.Tier(p.pod)
	}
	p.verdict, p.lookupErr = v, err
	d.update(p)
	if p.Outcome != Waiting || p.Action != Evict { // those are logged when their turn has come, or not
		d.log(ctx, p)
	}
}

// update derives a pod's report from its verdict, its state and the last refusal.
func (d *drain) update(p *trackedPod) {
	p.Verdict, p.Err = p.verdict, p.lookupErr
	leaving := p.accepted || p.pod.DeletionTimestamp != nil
	switch {
	case p.Action == Skip, p.BestEffort && (leaving || p.refusal.final() || p.Attempts >= patience):
		p.Outcome = Skipped
	case p.Action == Block:
		p.Outcome = Blocked
	case leaving:
		p.Outcome = Terminating
		p.Reason, p.Message = describeTermination(p.pod, d.now)
	case p.Action == Wait || p.refusal.err == nil:
		p.Outcome = Waiting
	default:
		p.Outcome, p.Reason, p.Message, p.Err = Waiting, p.refusal.reason, d.describeRefusal(p), p.refusal.err
		if p.refusal.denials >= patience {
			p.Outcome = Blocked
		}
	}
}

func describeTermination(pod *corev1.Pod, now time.Time) (Reason, string) {
	switch {
	case len(pod.Finalizers) > 0:
		return ReasonFinalizer, "it is terminating, and waits for finalizer " + strings.Join(pod.Finalizers, ", ")
	case pod.DeletionTimestamp != nil && now.Sub(pod.DeletionTimestamp.Time) > 10*time.Second:
		return ReasonOverdue, "it is still terminating after its grace period, so its kubelet may be down; the rule Overdue would skip it"
	}
	return ReasonStopping, "it is still terminating"
}

func (d *drain) noteGone(ctx context.Context, p *trackedPod) {
	delete(d.byID, podID{p.Namespace, p.Name, p.UID})
	p.Verdict, p.Outcome, p.Err, p.GoneAfter, p.pod = p.verdict, Gone, nil, d.elapsed(), nil
	if p.accepted || p.unsure {
		p.Outcome = Evicted
	}
	d.log(ctx, p)
}

// log logs a pod whose outcome or reason has changed.
func (d *drain) log(ctx context.Context, p *trackedPod) {
	if p.logged.Outcome == p.Outcome && p.logged.Reason == p.Reason {
		return
	}
	p.logged.Outcome, p.logged.Reason = p.Outcome, p.Reason
	d.logger.InfoContext(ctx, "pod", "node", d.summary.Node, "namespace", p.Namespace, "name", p.Name,
		"outcome", string(p.Outcome), "reason", string(p.Reason), "detail", p.Message)
}

// mostRounds is how often pods of one origin may come back for no known reason.
const mostRounds = 5

// A chase follows the replacements of the evicted pods of one origin.
type chase struct {
	evicted bool // since the last one came
	rounds  int
}

// returned keeps a drain from evicting, again and again, replacements that land on the node.
// Any other late pod is one whose binding was under way, and must leave.
func (d *drain) returned(ctx context.Context, pod *corev1.Pod) Verdict {
	c := d.chases[originOf(pod)]
	if c == nil {
		return Verdict{}
	}
	if tolerates(pod, corev1.TaintNodeUnschedulable) {
		return verdict(Skip, ReasonReturned, "it replaces an evicted pod, and tolerates the cordon")
	}
	if c.evicted {
		c.evicted, c.rounds = false, c.rounds+1
	}
	if found, _ := d.ownerOf(ctx, pod, anyAge); found.nodeName == d.summary.Node { // without an answer, the rounds decide
		return verdict(Skip, ReasonReturned, "it replaces an evicted pod, and its template names the node")
	}
	if c.rounds >= mostRounds {
		return verdict(Block, ReasonReturned, "something keeps putting replacements on the node, in spite of the cordon")
	}
	return Verdict{}
}

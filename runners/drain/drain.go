package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

const pollInterval = time.Second

// Node cordons a node, evicts its pods and waits until they have gone. It does not
// wait for their replacements, except as far as a budget makes it.
//
// If the policy blocks any pod, it names them all and changes nothing. A refused
// eviction is tried again with back-off while the other pods go ahead. A drain that
// fails later leaves the node cordoned, and can be run again.
//
// The report is never nil, and says how far a failed drain got.
func Node(ctx context.Context, c kubernetes.Interface, name string, opts ...Option) (*Report, error) {
	d := &drain{client: c, report: &Report{Node: name}, seen: map[podID]*progress{}, firstLate: map[types.UID]int{}}
	var err error
	if d.config, err = newConfig(opts); err == nil && (c == nil || name == "") {
		err = errors.New("it needs a client and the name of a node")
	}
	if err == nil {
		d.start = d.clock.Now()
		err = d.run(ctx)
		d.report.Duration = d.elapsed()
	}
	if err != nil {
		return d.report, fmt.Errorf("drain %s: %w%s", name, err, d.report.obstacles())
	}
	return d.report, nil
}

type drain struct {
	*config
	client kubernetes.Interface
	report *Report
	start  time.Time
	seen   map[podID]*progress
	polls  int // that have listed the cordoned node
	// firstLate has, for each controller, the poll that first found a new pod of it.
	firstLate map[types.UID]int
}

// A podID tells a pod from a later one of the same name.
type podID struct {
	namespace, name string
	uid             types.UID
}

type progress struct {
	index    int // in the report
	accepted bool
	retryAt  time.Time
}

func (d *drain) elapsed() time.Duration { return d.clock.Now().Sub(d.start) }

func (d *drain) anyPod(outcomes ...Outcome) bool {
	return slices.ContainsFunc(d.report.Pods, func(pod PodReport) bool { return slices.Contains(outcomes, pod.Outcome) })
}

func (d *drain) run(ctx context.Context) error {
	wait := polling.Wait{Clock: d.clock, Start: d.start, Timeout: d.timeout, Interval: pollInterval, ErrTimeout: ErrTimeout}
	if err := wait.Until(ctx, d.cordon); err != nil {
		return err
	}
	return wait.Until(ctx, func(ctx context.Context) (bool, error) {
		if err := d.survey(ctx); err != nil {
			return false, err
		}
		d.polls++
		d.evictDue(ctx)
		switch {
		case d.anyPod(Waiting, Terminating):
			return false, nil
		case d.anyPod(Blocked):
			return true, ErrBlocked
		}
		// A binding that was under way can land just after the cordon, so one look is not enough.
		return d.polls > 1, nil
	})
}

// cordon marks the node unschedulable, unless the drain could not succeed.
func (d *drain) cordon(ctx context.Context) (done bool, err error) {
	nodes := d.client.CoreV1().Nodes()
	node, err := nodes.Get(ctx, d.report.Node, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	if err := d.survey(ctx); err != nil {
		return false, err
	}
	if d.anyPod(Blocked) {
		return true, ErrBlocked
	}
	if !node.Spec.Unschedulable {
		_, err = nodes.Patch(ctx, node.Name, types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{})
		d.report.Cordoned = err == nil
	}
	return err == nil, err
}

// survey lists the node's pods, classifies the new ones and notes those that have gone.
func (d *drain) survey(ctx context.Context) error {
	list, err := d.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{
		FieldSelector: fields.OneTermEqualSelector("spec.nodeName", d.report.Node).String(),
	})
	if err != nil {
		return err
	}
	present := map[podID]bool{}
	for i := range list.Items {
		pod := &list.Items[i]
		if pod.Spec.NodeName != d.report.Node {
			continue // client-go's own fake ignores field selectors
		}
		id := podID{pod.Namespace, pod.Name, pod.UID}
		if present[id] = true; d.seen[id] == nil {
			c, err := d.candidate(ctx, pod)
			if err != nil {
				return err
			}
			v := classify(c, d.config)
			d.seen[id] = &progress{index: len(d.report.Pods)}
			d.report.Pods = append(d.report.Pods, PodReport{
				Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, Outcome: v.outcome, Reason: v.reason, Message: v.message,
			})
		}
		noteTermination(&d.report.Pods[d.seen[id].index], pod)
	}
	for id, p := range d.seen {
		if !present[id] {
			d.noteGone(p)
		}
	}
	return nil
}

func noteTermination(report *PodReport, pod *corev1.Pod) {
	if pod.DeletionTimestamp == nil || report.Outcome != Waiting && report.Outcome != Terminating {
		return
	}
	report.Outcome, report.Reason, report.Message = Terminating, ReasonStopping, "it is still terminating"
	if len(pod.Finalizers) > 0 {
		report.Reason, report.Message = ReasonFinalizer, "it is terminating, and waits for finalizer "+strings.Join(pod.Finalizers, ", ")
	}
}

func (d *drain) noteGone(p *progress) {
	report := &d.report.Pods[p.index]
	if report.Outcome == Evicted || report.Outcome == Gone {
		return
	}
	if report.Outcome, report.Reason, report.Message, report.GoneAfter = Gone, "", "", d.elapsed(); p.accepted {
		report.Outcome = Evicted
	}
}

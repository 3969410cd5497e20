package job

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const (
	burst = 500 // pods made in one sync
	// longestPrefix is how much of a generateName the API server keeps.
	longestPrefix = 58
	indexVariable = "JOB_COMPLETION_INDEX"
)

// wanted returns how many pods should be active.
func (p *pass) wanted() int32 {
	switch spec := &p.job.Spec; {
	case p.suspended():
		return 0
	case spec.Completions != nil:
		return int32(max(0, min(int64(*spec.Completions)-p.succeeded, int64(*spec.Parallelism))))
	case p.succeeded > 0: // the work queue is empty
		return p.active
	default:
		return *spec.Parallelism
	}
}

// resize deletes pods or makes them, never both.
func (p *pass) resize() error {
	wanted := p.wanted()
	if surplus := p.surplus(int(p.active - wanted)); len(surplus) > 0 {
		return p.deletePods(surplus, true)
	}
	p.tally.review = false
	missing := wanted - p.active
	if p.waitsForEnd() {
		missing -= p.terminating
	}
	if missing <= 0 {
		return nil
	}
	if err := p.CheckLimit(p.job); err != nil {
		return err
	}
	indexes, retry := p.vacancies(int(min(missing, burst)))
	if !retry.IsZero() {
		p.Queue.AddDeadline(store.KeyOf(p.job), retry)
	}
	if len(indexes) == 0 && !retry.IsZero() {
		p.active = 0 // what the real controller reports while it backs off, whatever runs
	}
	for _, index := range indexes {
		if err := workload.CreatePod(p.Client, p.job, p.newPod(index)); err != nil {
			return err
		}
		p.active++
	}
	return nil
}

// vacancies returns the indexes of up to n pods to make now, and when the next that backs off may be made.
func (p *pass) vacancies(n int) (indexes []int, retry time.Time) {
	if until := p.backoff.until(); until.After(p.now) && !p.perIndex() {
		return nil, until
	}
	if !p.indexed() {
		return slices.Repeat([]int{noIndex}, n), retry
	}
	for index := range p.doneIndexes.with(p.failedIndexes).missing(p.completions()) {
		if p.tally.activeAt[index] > 0 || p.waitsForEnd() && p.tally.terminatingAt[index] > 0 {
			continue
		}
		var until time.Time
		if pod := p.predecessors[index]; pod != nil {
			until = indexBackoff(pod).until()
		}
		if !until.After(p.now) {
			indexes = append(indexes, index)
		} else if retry.IsZero() || until.Before(retry) {
			retry = until
		}
		if n--; n == 0 {
			break
		}
	}
	return indexes, retry
}

func (p *pass) newPod(index int) *corev1.Pod {
	pod := workload.NewPod(p.job, &p.job.Spec.Template)
	if !tracked(pod) {
		pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
	}
	if index == noIndex {
		return pod
	}
	text := strconv.Itoa(index)
	pod.Spec.Hostname = p.job.Name + "-" + text
	pod.GenerateName = p.job.Name[:min(len(p.job.Name), longestPrefix-len(text)-2)] + "-" + text + "-"
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, text)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, text)
	for c := range podstate.Containers(&pod.Spec) {
		if !slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == indexVariable }) {
			c.Env = append(c.Env, corev1.EnvVar{Name: indexVariable, ValueFrom: &corev1.EnvVarSource{
				FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + batchv1.JobCompletionIndexAnnotation + "']"},
			}})
		}
	}
	if p.perIndex() {
		p.inheritFailures(pod, p.predecessors[index])
	}
	return pod
}

func (p *pass) inheritFailures(pod, predecessor *corev1.Pod) {
	var counted, ignored int
	if predecessor != nil {
		if counted, ignored = earlierFailures(predecessor); p.ignores(predecessor) {
			ignored++
		} else {
			counted++
		}
	}
	if pod.Annotations[batchv1.JobIndexFailureCountAnnotation] = strconv.Itoa(counted); ignored > 0 {
		pod.Annotations[batchv1.JobIndexIgnoredFailureCountAnnotation] = strconv.Itoa(ignored)
	}
}

// surplus returns the pods whose index is wrong or taken and then, to make n, those that have got least far.
func (p *pass) surplus(n int) (pods []*corev1.Pod) {
	if n <= 0 && (!p.indexed() || !p.tally.review) {
		return nil
	}
	ranked := p.tally.active.sorted()
	slices.SortStableFunc(ranked, byProgress)
	var kept []*corev1.Pod
	taken := map[int]bool{}
	for _, pod := range slices.Backward(ranked) {
		if p.indexed() && (!p.inRange(pod) || taken[indexOf(pod)]) {
			pods = append(pods, pod)
		} else {
			kept, taken[indexOf(pod)] = append(kept, pod), true
		}
	}
	slices.Reverse(kept)
	return append(pods, kept[:max(0, n-len(pods))]...)
}

// byProgress puts first the pod that is the smaller loss.
func byProgress(a, b *corev1.Pod) int {
	return cmp.Or(slices.Compare(progress(a), progress(b)), cmp.Compare(restarts(b), restarts(a)), b.CreationTimestamp.Compare(a.CreationTimestamp.Time))
}

func progress(pod *corev1.Pod) []int64 {
	steps := []int64{int64(min(1, len(pod.Spec.NodeName))), int64(slices.Index([]corev1.PodPhase{corev1.PodUnknown, corev1.PodRunning}, pod.Status.Phase))}
	if podstate.Ready(pod) {
		steps = append(steps, -podstate.Condition(pod, corev1.PodReady).LastTransitionTime.Unix())
	}
	return steps
}

// deletePods deletes active pods. Those that are pardoned lose their finalizer first, and so do not count as failed.
func (p *pass) deletePods(pods []*corev1.Pod, pardon bool) (failure error) {
	for _, pod := range pods {
		var err error
		if pardon {
			err = p.untrack(store.KeyOf(pod))
		}
		if err == nil {
			err = workload.DeletePod(p.Client, p.job, pod)
		}
		if err != nil {
			failure = err
			continue
		}
		p.active, p.terminating = p.active-1, p.terminating+1
		if podstate.Ready(pod) {
			p.ready--
		}
	}
	return failure
}

package kubeletsim

import (
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
)

const logTimeFormat = "2006-01-02T15:04:05.000000000Z"

// A logLine is written by each run of a container: as it starts, or at the given time if that is later.
type logLine struct {
	at   time.Time
	text string
}

// openLog is the engine's LogSource.
func (k *kubelets) openLog(entry *store.Entry, opts *corev1.PodLogOptions) (engine.Log, error) {
	pod := entry.Object.(*corev1.Pod)
	spec, err := chooseContainer(pod, opts.Container)
	if err != nil || pod.Spec.NodeName == "" && pod.Status.Phase != corev1.PodRunning {
		return nil, err
	}
	if err := k.reach(entry, "Get", "containerLogs", spec.Name); err != nil {
		return nil, err
	}
	run, err := runToRead(entry, spec.Name, opts.Previous)
	if err != nil {
		return nil, err
	}
	r := &logReader{k: k, entry: entry, spec: spec, opts: opts, run: run, room: ptr.Deref(opts.LimitBytes, math.MaxInt64)}
	if opts.SinceTime != nil {
		r.since = opts.SinceTime.Time
	} else if opts.SinceSeconds != nil {
		r.since = k.engine.Loop.Now().Add(-time.Duration(min(*opts.SinceSeconds, 1<<32)) * time.Second)
	}
	if opts.TailLines != nil {
		r.read = int(max(0, int64(len(r.lines()))-*opts.TailLines))
	}
	return r.next, nil
}

// A run is one life of a container. Its end is zero while it lasts.
type run struct {
	id         string
	start, end time.Time
}

// runToRead picks the run whose log is asked for, or says why there is none.
func runToRead(entry *store.Entry, name string, previous bool) (run, error) {
	pod := entry.Object.(*corev1.Pod)
	refuse := func(format string, args ...any) (run, error) {
		return run{}, apierrors.NewBadRequest(fmt.Sprintf(format, append([]any{name, pod.Name}, args...)...))
	}
	status := reportedStatus(entry, name)
	if status == nil {
		return refuse("container %q in pod %q is not available")
	}
	ended := status.State.Terminated
	if ended == nil || previous {
		ended = status.LastTerminationState.Terminated
	}
	switch {
	case previous && ended == nil:
		return refuse("previous terminated container %q in pod %q not found")
	case !previous && status.State.Running != nil:
		return run{id: status.ContainerID, start: status.State.Running.StartedAt.Time}, nil
	case ended != nil && ended.ContainerID == "" && !entry.Fixture:
		return refuse("container %q in pod %q is terminated")
	case ended != nil:
		return run{ended.ContainerID, ended.StartedAt.Time, ended.FinishedAt.Add(time.Second)}, nil // it is rounded down
	}
	switch reason := ptr.Deref(status.State.Waiting, corev1.ContainerStateWaiting{Reason: "ContainerCreating"}).Reason; reason {
	case "ErrImagePull":
		return refuse("container %q in pod %q is waiting to start: image can't be pulled")
	case "ImagePullBackOff":
		return refuse("container %q in pod %q is waiting to start: trying and failing to pull image")
	default:
		return refuse("container %q in pod %q is waiting to start: %s", reason)
	}
}

// A logReader works a log out from the scripts, so that no line is stored for each pod.
type logReader struct {
	k     *kubelets
	entry *store.Entry
	spec  *corev1.Container
	opts  *corev1.PodLogOptions
	run   run
	since time.Time
	read  int   // lines
	room  int64 // bytes
}

func (r *logReader) lines() []logLine {
	lines := r.k.scriptOf(r.entry.Object.(*corev1.Pod), r.spec.Name).logs
	return slices.DeleteFunc(lines, func(l logLine) bool { return !r.run.end.IsZero() && !l.at.Before(r.run.end) })
}

func (r *logReader) next() (unread []byte, more <-chan struct{}) {
	for lines := r.lines(); r.read < len(lines); r.read++ {
		line := lines[r.read]
		if line.at.Before(r.run.start) {
			line.at = r.run.start
		}
		if r.opts.Timestamps {
			line.text = line.at.UTC().Format(logTimeFormat) + " " + line.text
		}
		if !line.at.Before(r.since) {
			unread = append(append(unread, line.text...), '\n')
		}
	}
	unread = unread[:min(int64(len(unread)), r.room)]
	r.room -= int64(len(unread))
	status := reportedStatus(r.entry, r.spec.Name)
	if !r.opts.Follow || r.room == 0 || r.k.down(r.entry.Object.(*corev1.Pod).Spec.NodeName) || !r.run.end.IsZero() || r.entry.Removed() || status == nil || status.State.Running == nil || status.ContainerID != r.run.id {
		return unread, nil
	}
	return unread, r.k.followers.await(r.entry)
}

// followers has a channel for each pod whose logs are followed.
type followers map[*store.Entry]chan struct{}

func (f followers) await(pod *store.Entry) <-chan struct{} {
	if f[pod] == nil {
		f[pod] = make(chan struct{})
	}
	return f[pod]
}

func (f followers) wake(pod *store.Entry) {
	if more := f[pod]; more != nil {
		close(more)
		delete(f, pod)
	}
}

func (f followers) wakeAll() {
	for pod := range f {
		f.wake(pod)
	}
}

package cronjob

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// A family is what the controller knows of a CronJob's Jobs, so that a sync reads only
// those that have changed, however many have piled up.
type family struct {
	news              map[types.UID]string // the names of the Jobs to look at
	succeeded, failed map[types.UID]*batchv1.Job
	active            activeJobs
}

func newFamily(cronJob *batchv1.CronJob, children []*batchv1.Job) *family {
	f := &family{
		news: map[types.UID]string{}, succeeded: map[types.UID]*batchv1.Job{}, failed: map[types.UID]*batchv1.Job{},
		active: activeJobs{names: map[types.UID]string{}, named: map[string]int{}},
	}
	for _, ref := range cronJob.Status.Active {
		f.active.add(ref)
		f.news[ref.UID] = ref.Name
	}
	for _, job := range children {
		f.news[job.UID] = job.Name
	}
	return f
}

// activeJobs is the list in a CronJob's status. Its versions share memory for as long
// as Jobs join at the end and leave from the front.
type activeJobs struct {
	refs    []corev1.ObjectReference
	removed int // of refs
	names   map[types.UID]string
	named   map[string]int // counts names
}

func (a *activeJobs) has(uid types.UID) bool {
	_, ok := a.names[uid]
	return ok
}

func (a *activeJobs) hasName(name string) bool { return a.named[name] > 0 }

func (a *activeJobs) add(ref corev1.ObjectReference) {
	if !a.has(ref.UID) {
		a.refs, a.names[ref.UID] = append(a.list(), ref), ref.Name
		a.named[ref.Name]++
	}
}

func (a *activeJobs) remove(uid types.UID) {
	name, ok := a.names[uid]
	if !ok {
		return
	}
	delete(a.names, uid)
	a.removed++
	if a.named[name]--; a.named[name] == 0 {
		delete(a.named, name)
	}
}

// list returns a slice that later changes leave as it is, and nil for an empty one.
func (a *activeJobs) list() []corev1.ObjectReference {
	for ; a.removed > 0 && !a.has(a.refs[0].UID); a.removed-- {
		a.refs = a.refs[1:]
	}
	if a.removed > 0 {
		a.refs, a.removed = slices.DeleteFunc(slices.Clone(a.refs), func(ref corev1.ObjectReference) bool { return !a.has(ref.UID) }), 0
	}
	if len(a.refs) == 0 {
		a.refs = nil
	}
	return a.refs
}

package conformance

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// encoding writes what the wire cannot carry.
func encoding(s *session) {
	pod := newPod("p", "a", s.absentNode())
	pod.Spec.NodeSelector, pod.Spec.Containers[0].Args = map[string]string{}, []string{}
	pod = must(s.pods().Create(s.ctx, pod, createOpts))
	s.notef("empty is nil: %t %t, created at a whole second: %t", pod.Spec.NodeSelector == nil, pod.Spec.Containers[0].Args == nil, pod.CreationTimestamp.Nanosecond() == 0)
	pod.Status.StartTime = &metav1.Time{Time: time.Unix(1e9, 999_999_999)}
	first := must(s.pods().UpdateStatus(s.ctx, pod, updateOpts))
	s.notef("start time: %d", first.Status.StartTime.UnixNano())
	again := first.DeepCopy()
	again.Status.StartTime, again.Status.PodIPs = &metav1.Time{Time: time.Unix(1e9, 5)}, []corev1.PodIP{}
	s.notef("the same second is no change: %t", must(s.pods().UpdateStatus(s.ctx, again, updateOpts)).ResourceVersion == first.ResourceVersion)
}

func sizes(s *session) {
	for _, kibibytes := range []int{1000, 1600, 2500, 3100} {
		pod := newPod("", "a", s.absentNode())
		pod.GenerateName, pod.Spec.Containers[0].Args = "p-", []string{strings.Repeat("a", kibibytes<<10)}
		if err := errOf(s.pods().Create(s.ctx, pod, createOpts)); kibibytes == 2500 { // the message has a byte count
			s.code(fmt.Sprint(kibibytes, " KiB"), err)
		} else {
			s.answer(fmt.Sprint(kibibytes, " KiB"), err)
		}
	}
	patch := func(label string, kind types.PatchType, text string) {
		s.answer(label, errOf(s.client.CoreV1().ServiceAccounts(s.ns).Patch(s.ctx, "default", kind, []byte(text), patchOpts)))
	}
	patch("a large patch", types.MergePatchType, `{"a":"`+strings.Repeat("a", 3<<20)+`"}`)
	patch("large annotations", types.MergePatchType, `{"metadata":{"annotations":{"a":"`+strings.Repeat("a", 256<<10)+`"}}}`)
	patch("many operations", types.JSONPatchType, "["+strings.Repeat(`{"op":"test","path":"/kind","value":"ServiceAccount"},`, 10_000)+`{"op":"remove","path":"/a"}]`)
	patch("doubling copies", types.JSONPatchType, `[{"op":"add","path":"/a","value":["x"]}`+strings.Repeat(`,{"op":"copy","from":"/a","path":"/a/0"}`, 40)+"]")
}

package conformance

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// A session is one run of a scenario, in a namespace of its own.
type session struct {
	cluster
	t     *testing.T
	ctx   context.Context
	ns    string // also the prefix of cluster-scoped names
	lines []string
}

// play runs sc and returns its normalised transcript.
func play(t *testing.T, sc scenario, c cluster, ns string) string {
	s, client := &session{cluster: c, t: t, ctx: context.Background(), ns: ns}, c.client
	must(client.CoreV1().Namespaces().Create(s.ctx, &corev1.Namespace{ObjectMeta: named(ns)}, createOpts))
	t.Cleanup(func() { _ = client.CoreV1().Namespaces().Delete(s.ctx, ns, deleteOpts) })
	s.await("the default service account", func() bool {
		_, err := client.CoreV1().ServiceAccounts(ns).Get(s.ctx, "default", getOpts)
		return err == nil
	})
	s.warnings.take()
	sc.run(s)
	return s.normalise(strings.Join(s.lines, "\n")) + "\n"
}

var volatile = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "UID"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z`), "TIME"},
	{regexp.MustCompile(`\b10\.96\.\d+\.\d+\b`), "CLUSTER-IP"},
	{regexp.MustCompile(`(podCIDR: )10\.\d+\.\d+\.0/24(\s+podCIDRs:\s+- )\S+`), "${1}POD-CIDR${2}POD-CIDR"},
	{regexp.MustCompile(`((?:nodePort|NodePort): )3\d{4}\b`), "${1}PORT"},
	{regexp.MustCompile(`(Too large resource version: \d+, current: |too old resource version: 1 \()\d+`), "${1}RV"},
	{regexp.MustCompile(`resourceVersion: "\d+"`), "resourceVersion: RV"},
	{regexp.MustCompile(`(ResourceVersion in (record|object meta):? \(?)\d+`), "${1}RV"},
	{regexp.MustCompile(`([-:] ?)"?[bcdf4-9]{6,10}\b`), "${1}HASH"},
	{regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz24-9]{5}\b`), "-RANDOM"},
}

func (s *session) normalise(text string) string {
	text = strings.ReplaceAll(text, s.ns, "NS")
	for _, v := range volatile {
		text = v.pattern.ReplaceAllString(text, v.with)
	}
	return text
}

func (s *session) notef(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// answer notes how a call ended.
func (s *session) answer(label string, err error) {
	var status apierrors.APIStatus
	switch {
	case err == nil:
		s.notef("%s: ok", label)
	case errors.As(err, &status):
		st := status.Status()
		s.notef("%s: %d %s: %s", label, st.Code, st.Reason, st.Message)
		if st.Details == nil || st.Reason == metav1.StatusReasonInvalid {
			return // the causes of Invalid are all in its message
		}
		if st.Details.RetryAfterSeconds != 0 {
			s.notef("  retry after %d", st.Details.RetryAfterSeconds)
		}
		slices.SortStableFunc(st.Details.Causes, func(a, b metav1.StatusCause) int { return strings.Compare(a.Message, b.Message) })
		for _, cause := range st.Details.Causes {
			s.notef("  cause %s: %s", cause.Type, cause.Message)
		}
	default:
		s.notef("%s: not a Status: %v", label, err)
	}
}

// outcome notes how a call ended. The causes of an Invalid are sorted and each given
// once, since the real server finds some in the order of a map. Brief leaves out messages.
func (s *session) outcome(label string, err error, brief bool) {
	var status apierrors.APIStatus
	switch {
	case errors.As(err, &status) && apierrors.IsInvalid(err) && strings.Contains(err.Error(), " is invalid: ") && status.Status().Details != nil:
		subject, _, _ := strings.Cut(err.Error(), " is invalid: ")
		s.notef("%s: 422 Invalid: %s", label, subject)
		var causes []string
		for _, cause := range status.Status().Details.Causes {
			if brief {
				cause.Message = string(cause.Type)
			}
			causes = append(causes, s.normalise("  "+cause.Field+": "+cause.Message))
		}
		slices.Sort(causes)
		s.lines = append(s.lines, slices.Compact(causes)...)
	case brief:
		s.code(label, err)
	default:
		s.answer(label, err)
	}
	s.noteWarnings()
}

// warningPrefix starts the lines that the fake clientset has no way to give.
const warningPrefix = "  warning: "

// noteWarnings notes, sorted, the warnings that came since it was last called.
func (s *session) noteWarnings() {
	for _, text := range s.warnings.take() {
		s.lines = append(s.lines, warningPrefix+text)
	}
}

// code notes how a call ended, for errors whose message quotes a parser.
func (s *session) code(label string, err error) {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		s.answer(label, err)
		return
	}
	s.notef("%s: %d %s", label, status.Status().Code, status.Status().Reason)
}

var managedFields = regexp.MustCompile(`(?m)^  managedFields:\n(^  [- ] .*\n)+|^managedFields:\n(^[- ] .*\n)+`)

// show notes an object, or a part of one, as YAML.
func show[T any](s *session, label string, value T) {
	text := managedFields.ReplaceAllString(string(must(yaml.Marshal(value))), "")
	s.notef("%s:\n  %s", label, strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  "))
}

// events notes the distinct events about one object, sorted.
func (s *session) events(kind, name string, reasons ...string) {
	selector := "involvedObject.kind=" + kind + ",involvedObject.name=" + name
	var lines []string
	for _, e := range must(s.client.CoreV1().Events(s.ns).List(s.ctx, metav1.ListOptions{FieldSelector: selector})).Items {
		if len(reasons) == 0 || slices.Contains(reasons, e.Reason) {
			lines = append(lines, s.normalise(fmt.Sprintf("  event %s %s from %s: %s", e.Type, e.Reason, e.ReportingController, e.Message)))
		}
	}
	slices.Sort(lines)
	s.lines = append(s.lines, slices.Compact(lines)...)
}

func (s *session) await(what string, done func() bool) { s.poll(what, 50*time.Millisecond, done) }

// awaitSlowly is for what a real cluster may take minutes over.
func (s *session) awaitSlowly(what string, done func() bool) {
	s.poll(what, 500*time.Millisecond, done)
}

func (s *session) poll(what string, interval time.Duration, done func() bool) {
	s.t.Helper()
	for range 600 {
		if done() {
			return
		}
		time.Sleep(interval)
	}
	s.t.Fatalf("timed out waiting for %s after:\n%s", what, strings.Join(s.lines, "\n"))
}

// must is for calls that set a scenario up.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

var (
	getOpts    metav1.GetOptions
	listOpts   metav1.ListOptions
	createOpts metav1.CreateOptions
	updateOpts metav1.UpdateOptions
	patchOpts  metav1.PatchOptions
	deleteOpts metav1.DeleteOptions
	dryRun     = []string{metav1.DryRunAll}
)

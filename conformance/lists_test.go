package conformance

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

// Secrets stand in for any kind here, since a real cluster puts none in a namespace.

func (s *session) addSecrets(names ...string) {
	for i, name := range names {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"odd": strconv.FormatBool(i%2 == 1)}}}
		must(s.client.CoreV1().Secrets(s.ns).Create(s.ctx, secret, createOpts))
	}
}

// listSecrets notes a page, and returns its metadata.
func (s *session) listSecrets(label string, opts metav1.ListOptions) metav1.ListMeta {
	list, err := s.client.CoreV1().Secrets(s.ns).List(s.ctx, opts)
	if s.answer(label, err); err != nil {
		return err.(apierrors.APIStatus).Status().ListMeta
	}
	var names []string
	for _, secret := range list.Items {
		names = append(names, secret.Name+secret.Annotations["mark"])
	}
	s.notef("  %v, more %t, remaining %d", names, list.Continue != "", ptr.Deref(list.RemainingItemCount, -1))
	return list.ListMeta
}

func (s *session) churnSecrets() {
	secrets := s.client.CoreV1().Secrets(s.ns)
	check(secrets.Delete(s.ctx, "c", deleteOpts))
	must(secrets.Patch(s.ctx, "d", types.MergePatchType, []byte(`{"metadata":{"annotations":{"mark":"*"}}}`), patchOpts))
	s.addSecrets("cc")
}

func paging(s *session) {
	s.addSecrets("e", "d", "c", "b", "a")
	first := s.listSecrets("first", metav1.ListOptions{Limit: 2})
	s.churnSecrets()
	second := s.listSecrets("second", metav1.ListOptions{Limit: 2, Continue: first.Continue})
	last := s.listSecrets("last", metav1.ListOptions{Limit: 2, Continue: second.Continue})
	s.notef("one version: %t", first.ResourceVersion == second.ResourceVersion && first.ResourceVersion == last.ResourceVersion)
	s.listSecrets("second again, without a limit", metav1.ListOptions{Continue: first.Continue})
	s.listSecrets("exactly all", metav1.ListOptions{Limit: 5})
	s.listSecrets("negative limit", metav1.ListOptions{Limit: -1})
	selected := s.listSecrets("selected", metav1.ListOptions{Limit: 1, LabelSelector: "odd=true"})
	s.listSecrets("the rest of them", metav1.ListOptions{Limit: 5, LabelSelector: "odd=true", Continue: selected.Continue})
	s.listSecrets("malformed token", metav1.ListOptions{Continue: "x"})
	s.listSecrets("token and version", metav1.ListOptions{Continue: first.Continue, ResourceVersion: first.ResourceVersion})
}

func listVersions(s *session) {
	s.addSecrets("a", "c", "d")
	version := s.listSecrets("latest", listOpts).ResourceVersion
	s.churnSecrets()
	s.settle()
	exact, notOlder := metav1.ResourceVersionMatchExact, metav1.ResourceVersionMatchNotOlderThan
	s.listSecrets("exact", metav1.ListOptions{ResourceVersion: version, ResourceVersionMatch: exact})
	s.listSecrets("not older", metav1.ListOptions{ResourceVersion: version, ResourceVersionMatch: notOlder})
	s.listSecrets("a version alone", metav1.ListOptions{ResourceVersion: version})
	s.listSecrets("a version and a limit", metav1.ListOptions{ResourceVersion: version, Limit: 10})
	s.listSecrets("any version ignores the limit", metav1.ListOptions{ResourceVersion: "0", Limit: 1})
	s.listSecrets("malformed", metav1.ListOptions{ResourceVersion: "x"})
	s.listSecrets("future", metav1.ListOptions{ResourceVersion: "999999999"})
	s.listSecrets("match without a version", metav1.ListOptions{ResourceVersionMatch: exact})
	s.listSecrets("exactly any", metav1.ListOptions{ResourceVersion: "0", ResourceVersionMatch: exact})
	s.listSecrets("initial events", metav1.ListOptions{SendInitialEvents: ptr.To(true)})
	s.answer("get from the future", errOf(s.client.CoreV1().Secrets(s.ns).Get(s.ctx, "a", metav1.GetOptions{ResourceVersion: "999999999"})))
}

// readWatch notes events until the watch ends, which its options must see to.
func (s *session) readWatch(label string, open func() (watch.Interface, error)) {
	w, err := open()
	if s.answer(label, err); err != nil {
		return
	}
	defer w.Stop()
	last := ""
	for event := range w.ResultChan() {
		line := fmt.Sprintf("  %s %v", event.Type, apierrors.FromObject(event.Object))
		if event.Type != watch.Error {
			obj := must(meta.Accessor(event.Object))
			line = fmt.Sprintf("  %s %q %v", event.Type, obj.GetName(), obj.GetAnnotations())
		}
		if event.Type != watch.Bookmark || line != last { // how many come in a row is a matter of timing
			s.notef("%s", line)
		}
		last = line
	}
}

func (s *session) watchSecrets(label string, opts metav1.ListOptions) {
	opts.TimeoutSeconds = ptr.To(ptr.Deref(opts.TimeoutSeconds, 1))
	s.readWatch(label, func() (watch.Interface, error) { return s.client.CoreV1().Secrets(s.ns).Watch(s.ctx, opts) })
}

func streamingLists(s *session) {
	s.addSecrets("a", "b")
	s.settle()
	notOlder := metav1.ResourceVersionMatchNotOlderThan
	w := must(s.client.CoreV1().Secrets(s.ns).Watch(s.ctx, metav1.ListOptions{SendInitialEvents: ptr.To(true), ResourceVersionMatch: notOlder, AllowWatchBookmarks: true}))
	defer w.Stop()
	for range 3 {
		event := <-w.ResultChan()
		secret := event.Object.(*corev1.Secret)
		s.notef("%s %q %v, has a version: %t", event.Type, secret.Name, secret.Annotations, secret.ResourceVersion != "")
	}
	s.watchSecrets("without bookmarks", metav1.ListOptions{SendInitialEvents: ptr.To(true), ResourceVersionMatch: notOlder, LabelSelector: "odd=true"})
	s.watchSecrets("no initial events", metav1.ListOptions{SendInitialEvents: ptr.To(false), ResourceVersionMatch: notOlder})
	s.watchSecrets("no match", metav1.ListOptions{SendInitialEvents: ptr.To(true)})
	s.watchSecrets("only a match", metav1.ListOptions{ResourceVersion: "0", ResourceVersionMatch: notOlder})
	s.watchSecrets("malformed version", metav1.ListOptions{ResourceVersion: "x"})
	s.watchSecrets("future version", metav1.ListOptions{ResourceVersion: "999999999"})
	s.watchSecrets("unknown field", metav1.ListOptions{FieldSelector: "a=b"})
}

func bookmarks(s *session) {
	secrets := s.client.CoreV1().Secrets(s.ns)
	watchPast := func(label, name string, allowed bool) {
		s.readWatch(label, func() (watch.Interface, error) {
			version := must(secrets.List(s.ctx, listOpts)).ResourceVersion
			w, err := secrets.Watch(s.ctx, metav1.ListOptions{ResourceVersion: version, LabelSelector: "odd=true", AllowWatchBookmarks: allowed, TimeoutSeconds: ptr.To[int64](5)})
			time.Sleep(time.Second)
			s.addSecrets(name) // which the watch does not select
			return w, err
		})
	}
	watchPast("without", "a", false)
	// A real server aims for two seconds before the end, with a timer so coarse that it sometimes misses.
	before := len(s.lines)
	for attempt := 0; attempt < 5 && !strings.Contains(s.lines[len(s.lines)-1], "BOOKMARK"); attempt++ {
		s.lines = s.lines[:before]
		watchPast("a bookmark comes before the end", "b"+strconv.Itoa(attempt), true)
	}
}

func compaction(s *session) {
	s.addSecrets("a", "b", "c", "d")
	first := s.listSecrets("first page", metav1.ListOptions{Limit: 2})
	s.churnSecrets()
	s.compact(first.ResourceVersion)
	s.listSecrets("exact", metav1.ListOptions{ResourceVersion: first.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchExact})
	s.listSecrets("not older", metav1.ListOptions{ResourceVersion: first.ResourceVersion})
	expired := s.listSecrets("second page", metav1.ListOptions{Limit: 2, Continue: first.Continue})
	s.listSecrets("the rest, as they are now", metav1.ListOptions{Continue: expired.Continue})
}

// expiredWatch uses a new custom kind, of which a real server's cache has no past.
func expiredWatch(s *session) {
	client := s.defineWidgets(nil)
	must(client.Create(s.ctx, s.widget("a", nil), createOpts))
	if s.forget != nil {
		s.forget()
	}
	s.readWatch("too old", func() (watch.Interface, error) { return client.Watch(s.ctx, metav1.ListOptions{ResourceVersion: "1"}) })
}

func deleteCollection(s *session) {
	secrets := s.client.CoreV1().Secrets(s.ns)
	s.addSecrets("a", "b", "c", "d", "e", "f")
	try := func(label string, opts metav1.DeleteOptions, which metav1.ListOptions) {
		s.answer(label, secrets.DeleteCollection(s.ctx, opts, which))
		s.listSecrets("  left", listOpts)
	}
	try("dry run", metav1.DeleteOptions{DryRun: dryRun}, listOpts)
	try("unknown field", deleteOpts, metav1.ListOptions{FieldSelector: "a=b"})
	try("unknown policy", metav1.DeleteOptions{PropagationPolicy: ptr.To[metav1.DeletionPropagation]("Sideways")}, listOpts)
	try("by name", deleteOpts, metav1.ListOptions{FieldSelector: "metadata.name=a"})
	try("by label", deleteOpts, metav1.ListOptions{LabelSelector: "odd=true"})
	must(secrets.Patch(s.ctx, "c", types.MergePatchType, []byte(`{"metadata":{"finalizers":["example.com/hold"]}}`), patchOpts))
	try("all but a held one", deleteOpts, listOpts)
	must(secrets.Patch(s.ctx, "c", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts))
	try("none", deleteOpts, listOpts)
	s.answer("every namespace", s.client.CoreV1().Secrets("").DeleteCollection(s.ctx, deleteOpts, ofApp(s.ns)))
}

package props_test

import (
	"context"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/fakecluster/fakecluster/props"
)

// A flaw is one way in which a mirror is wrong.
type flaw string

const (
	flawless        flaw = ""
	trustsCache     flaw = "looks for its generated child only in the cache"
	retriesCreate   flaw = "repeats a create whose reply was lost"
	dropsErrors     flaw = "drops an error without a retry"
	dropsConflicts  flaw = "takes a conflict for success"
	marksFirst      flaw = "records the work before it is done"
	releasesFirst   flaw = "removes its finalizer before the clean-up"
	dropsTombstones flaw = "cleans up only on a deletion that its watch saw"
	remembersChild  flaw = "knows its child only from memory"
	trustsNames     flaw = "takes a name for an identity"
	stampsForEver   flaw = "rewrites a timestamp for ever"
)

// A mirror is a controller that keeps a copy of each ConfigMap, in a way that its sync decides.
type mirror struct {
	flaw    flaw
	maps    corev1client.ConfigMapInterface
	secrets corev1client.SecretInterface
	outside corev1client.SecretInterface // stands for a service that faults spare
	cached  listers.SecretNamespaceLister
	made    map[string]bool
}

// A mirrorSync gets a copy of the cached ConfigMap, which is nil if there is none.
type mirrorSync func(m *mirror, ctx context.Context, name string, source *corev1.ConfigMap) error

func checkMirror(sync mirrorSync, f flaw) func(...props.Option) *props.Check {
	source := func(name string) runtime.Object {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"key": "1"}}
	}
	return func(opts ...props.Option) *props.Check {
		base := props.WithBounds(props.Bounds{Base: []runtime.Object{source("a"), source("b")}})
		return props.Controller(func(ctx context.Context, r *props.Run) error { return runMirror(ctx, r, sync, f) }, append([]props.Option{base}, opts...)...)
	}
}

func runMirror(ctx context.Context, r *props.Run, sync mirrorSync, f flaw) error {
	factory := informers.NewSharedInformerFactoryWithOptions(r.Client, 0, informers.WithNamespace("default"))
	sources, copies := factory.Core().V1().ConfigMaps(), factory.Core().V1().Secrets()
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	context.AfterFunc(ctx, queue.ShutDown)
	enqueue := func(obj any) {
		if gone, ok := obj.(cache.DeletedFinalStateUnknown); ok && f != dropsTombstones {
			obj = gone.Obj
		}
		if secret, ok := obj.(*corev1.Secret); ok && f != dropsTombstones {
			queue.Add(secret.Labels["source"])
		} else if source, ok := obj.(*corev1.ConfigMap); ok && source.Name != "kube-root-ca.crt" {
			queue.Add(source.Name)
		}
	}
	for _, informer := range []cache.SharedIndexInformer{sources.Informer(), copies.Informer()} {
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) }, DeleteFunc: enqueue}); err != nil {
			return err
		}
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	m := &mirror{
		flaw: f, maps: r.Client.CoreV1().ConfigMaps("default"), secrets: r.Client.CoreV1().Secrets("default"),
		outside: r.Cluster.ClientFor("outside").CoreV1().Secrets("kube-public"), cached: copies.Lister().Secrets("default"), made: map[string]bool{},
	}
	for {
		name, _ := queue.Get()
		if ctx.Err() != nil {
			return nil
		}
		source, _ := sources.Lister().ConfigMaps("default").Get(name)
		if err := sync(m, ctx, name, source.DeepCopy()); err != nil && f != dropsErrors && (f != dropsConflicts || !apierrors.IsConflict(err)) {
			queue.AddRateLimited(name)
		} else if queue.Forget(name); f == stampsForEver {
			queue.AddAfter(name, 30*time.Second)
		}
		queue.Done(name)
	}
}

func copyOf(source *corev1.ConfigMap) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Name: source.Name, Labels: map[string]string{"source": source.Name},
		Annotations: map[string]string{"key": source.Data["key"], "uid": string(source.UID)},
	}}
}

// write creates the copy, or brings the old one up to date.
func (m *mirror) write(ctx context.Context, client corev1client.SecretInterface, old, want *corev1.Secret) (err error) {
	switch {
	case old == nil:
		_, err = client.Create(ctx, want, metav1.CreateOptions{})
	case old.Annotations["key"] != want.Annotations["key"] || old.Annotations["uid"] != want.Annotations["uid"] && m.flaw != trustsNames:
		want.Name, want.ResourceVersion = old.Name, old.ResourceVersion
		_, err = client.Update(ctx, want, metav1.UpdateOptions{})
	}
	return err
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// byName keeps a Secret of the same name, and deletes it itself.
func (m *mirror) byName(ctx context.Context, name string, source *corev1.ConfigMap) error {
	old, _ := m.cached.Get(name)
	if source == nil {
		return unlessGone(m.secrets.Delete(ctx, name, metav1.DeleteOptions{}))
	}
	if m.flaw == marksFirst && source.Annotations["copied"] == source.Data["key"] {
		return nil
	}
	if m.flaw == marksFirst || m.flaw == stampsForEver {
		source.Annotations = map[string]string{"copied": source.Data["key"], "at": time.Now().Format(time.RFC3339)}
		if _, err := m.maps.Update(ctx, source, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	return m.write(ctx, m.secrets, old, copyOf(source))
}

// generated owns one Secret with a generated name. Before it creates one it asks the server.
func (m *mirror) generated(ctx context.Context, name string, source *corev1.ConfigMap) error {
	if source == nil {
		return nil
	}
	source, err := m.maps.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return unlessGone(err)
	}
	want := copyOf(source)
	want.Name, want.GenerateName = "", name+"-"
	want.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(source, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
	list, err := m.secrets.List(ctx, metav1.ListOptions{LabelSelector: "source=" + name})
	if err != nil {
		return err
	}
	var old *corev1.Secret
	if i := slices.IndexFunc(list.Items, func(s corev1.Secret) bool { return metav1.IsControlledBy(&s, source) }); i >= 0 {
		old = &list.Items[i]
	}
	if old != nil && m.flaw == trustsCache {
		old, _ = m.cached.Get(old.Name)
	} else if m.flaw == remembersChild && !m.made[name] {
		old, m.made[name] = nil, true
	}
	if err = m.write(ctx, m.secrets, old, want); err != nil && m.flaw == retriesCreate {
		return m.write(ctx, m.secrets, old, want)
	}
	return err
}

// finalized keeps the copy outside the cluster, and holds the ConfigMap until it has been removed.
func (m *mirror) finalized(ctx context.Context, name string, source *corev1.ConfigMap) error {
	if source == nil {
		return nil
	}
	// The outside service knows no resource versions, so a stale cache must not drive it.
	source, err := m.maps.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return unlessGone(err)
	}
	setFinalizers := func(finalizers ...string) error {
		source.Finalizers = finalizers
		_, err := m.maps.Update(ctx, source, metav1.UpdateOptions{})
		return err
	}
	switch {
	case source.DeletionTimestamp != nil:
		if m.flaw == releasesFirst {
			if err := setFinalizers(); err != nil {
				return err
			}
		}
		if err := unlessGone(m.outside.Delete(ctx, name, metav1.DeleteOptions{})); err != nil {
			return err
		}
		return unlessGone(setFinalizers())
	case len(source.Finalizers) == 0:
		if err := setFinalizers("example.com/mirror"); err != nil {
			return err
		}
	}
	old, err := m.outside.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		old = nil
	}
	return m.write(ctx, m.outside, old, copyOf(source))
}

func TestZooOfControllers(t *testing.T) {
	wrong := func(sync mirrorSync, f flaw, want props.Property) animal {
		return animal{name: string(f), check: checkMirror(sync, f), want: []props.Property{want}}
	}
	runZoo(t, []animal{
		wrong((*mirror).generated, trustsCache, props.Diverged),
		wrong((*mirror).generated, retriesCreate, props.Diverged),
		wrong((*mirror).generated, remembersChild, props.Diverged),
		wrong((*mirror).byName, dropsErrors, props.Diverged),
		wrong((*mirror).finalized, dropsConflicts, props.Diverged),
		wrong((*mirror).byName, marksFirst, props.Diverged),
		wrong((*mirror).byName, dropsTombstones, props.Diverged),
		wrong((*mirror).byName, trustsNames, props.Diverged),
		wrong((*mirror).finalized, releasesFirst, props.Diverged),
		wrong((*mirror).byName, stampsForEver, props.KeptWriting),
		{name: string(expectsNothing), check: checkPodOwner(expectsNothing), want: []props.Property{props.Diverged}},
	})
}

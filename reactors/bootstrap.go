package reactors

import (
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

const (
	actor            = "bootstrap"
	storageClassName = "standard"
)

// bootstrap creates the objects that every cluster has.
func bootstrap(e *engine.Engine) error {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }
	client := e.Client(actor)
	for _, obj := range []kinds.Object{
		&corev1.Namespace{ObjectMeta: named(metav1.NamespaceDefault)},
		&corev1.Namespace{ObjectMeta: named(corev1.NamespaceNodeLease)},
		&corev1.Namespace{ObjectMeta: named(metav1.NamespacePublic)},
		&corev1.Namespace{ObjectMeta: named(metav1.NamespaceSystem)},
		&schedulingv1.PriorityClass{ObjectMeta: named("system-cluster-critical"), Value: 2_000_000_000, PreemptionPolicy: ptr.To(corev1.PreemptLowerPriority)},
		&schedulingv1.PriorityClass{ObjectMeta: named("system-node-critical"), Value: 2_000_001_000, PreemptionPolicy: ptr.To(corev1.PreemptLowerPriority)},
	} {
		if err := client.Create(obj); err != nil {
			return err
		}
	}
	return addAPIService(e)
}

// addStorageClass creates the default class, which stops being so when the user brings one.
func (p *controlPlane) addStorageClass() error {
	e := p.engine
	client := e.Client(actor)
	if err := client.Create(&storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: storageClassName, Annotations: map[string]string{volumestate.DefaultClassAnnotation: "true"}},
		Provisioner: "fakecluster", ReclaimPolicy: ptr.To(corev1.PersistentVolumeReclaimDelete),
		VolumeBindingMode: ptr.To(storagev1.VolumeBindingWaitForFirstConsumer),
	}); err != nil {
		return err
	}
	classes := store.ViewOf[*storagev1.StorageClass](e.Store)
	queue := loop.NewQueue(e.Loop, actor, 0, func(store.Key) { p.RetireDefaultClass() })
	classes.OnChange(func(_, class *storagev1.StorageClass, _ *store.Entry) {
		if class != nil && class.Annotations[volumestate.DefaultClassAnnotation] == "true" {
			queue.Add(store.Key{Name: storageClassName})
		}
	})
	return nil
}

// RetireDefaultClass has the class that the cluster came with stop being the default. It needs the engine's lock.
func (p *controlPlane) RetireDefaultClass() {
	e := p.engine
	entry := store.ViewOf[*storagev1.StorageClass](e.Store).Entry(store.Key{Name: storageClassName})
	if entry != nil && entry.Writer == actor && entry.Object.GetAnnotations() != nil {
		class := entry.Object.(*storagev1.StorageClass).DeepCopy()
		class.Annotations = nil
		_ = e.Client(actor).Update(class) // only a hook can refuse, and the trace shows it
	}
}

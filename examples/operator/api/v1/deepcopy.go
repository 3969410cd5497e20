package v1

import "k8s.io/apimachinery/pkg/runtime"

// DeepCopy returns a copy that shares nothing with w.
func (w *Website) DeepCopy() *Website {
	var out Website
	w.DeepCopyInto(&out)
	return &out
}

// DeepCopyInto makes out a copy that shares nothing with w.
func (w *Website) DeepCopyInto(out *Website) {
	*out = *w
	w.ObjectMeta.DeepCopyInto(&out.ObjectMeta)
	if w.Spec.Replicas != nil {
		out.Spec.Replicas = new(*w.Spec.Replicas)
	}
}

// DeepCopyObject implements runtime.Object.
func (w *Website) DeepCopyObject() runtime.Object { return w.DeepCopy() }

// DeepCopyObject implements runtime.Object.
func (l *WebsiteList) DeepCopyObject() runtime.Object {
	out := &WebsiteList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: make([]Website, len(l.Items))}
	for i := range l.Items {
		l.Items[i].DeepCopyInto(&out.Items[i])
	}
	return out
}

package podautoscaler

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/scale"
)

// scaleOf reads the scale of an autoscaler's target, in any version of its kind.
func (c *controller) scaleOf(hpa *autoscalingv2.HorizontalPodAutoscaler) (*kinds.Resource, *autoscalingv1.Scale, error) {
	ref := hpa.Spec.ScaleTargetRef
	gv, err := schema.ParseGroupVersion(ref.APIVersion)
	if err != nil {
		return nil, nil, err
	}
	r := c.resourceOf(gv.WithKind(ref.Kind))
	if r == nil {
		return nil, nil, fmt.Errorf("no matches for kind %q in group %q", ref.Kind, gv.Group)
	}
	entry := c.engine.Store.Table(r).Entry(store.Key{Namespace: hpa.Namespace, Name: ref.Name})
	switch {
	case !r.HasScale && r.Definition == nil:
		return nil, nil, errors.New("the server could not find the requested resource")
	case !r.HasScale || entry == nil:
		return nil, nil, apierrors.NewNotFound(r.GroupResource(), ref.Name)
	}
	obj := r.View(entry.Object)
	if replicas, _ := scale.Replicas(obj); replicas == nil && r.Definition != nil {
		return nil, nil, apierrors.NewInternalError(fmt.Errorf("the spec replicas field %q does not exist", r.Definition.Version.Subresources.Scale.SpecReplicasPath))
	}
	found := scale.Of(obj)
	if _, err := metav1.ParseToLabelSelector(found.Status.Selector); err != nil {
		return nil, nil, fmt.Errorf("received an object from a /scale endpoint which was not convertible to autoscaling Scale: failed to parse target selector: %w", err)
	}
	return r, found, nil
}

// resourceOf prefers a version that has a scale, and then the one that is named.
func (c *controller) resourceOf(gvk schema.GroupVersionKind) (found *kinds.Resource) {
	served := func(r *kinds.Resource) bool { return r != nil && r.Stored && (r.Definition != nil || r.Stable()) }
	if r := c.engine.Kinds.ForKind(gvk); served(r) && r.HasScale {
		return r
	}
	for _, r := range c.engine.Kinds.Edition().All() {
		if served(r) && r.GroupKind() == gvk.GroupKind() && (found == nil || r.HasScale && !found.HasScale) {
			found = r
		}
	}
	return found
}

func (c *controller) writeScale(r *kinds.Resource, wanted *autoscalingv1.Scale) error {
	_, err := c.engine.API.Handle(&engine.Request{
		Cause:    trace.Cause{Actor: actor, Verb: trace.Update, Subresource: "scale", Simulated: true},
		Resource: r, Namespace: wanted.Namespace, Name: wanted.Name, Object: wanted,
	})
	return err
}

// fileSelector notes which pods an autoscaler is about: none, if the text is empty or does not parse.
func (c *controller) fileSelector(a *autoscaler, text string) {
	if a.selector == text {
		return
	}
	selector, err := labels.Parse(text)
	if a.selector = text; err != nil || text == "" {
		selector = nil
	}
	c.selectors.File(a.key, selector)
	c.wakeAll(c.contested)
}

// selectPods returns the target's pods by name, or else notes why they cannot be used.
func (s *round) selectPods(text string) ([]*corev1.Pod, error) {
	s.fileSelector(s.autoscaler, text)
	selector := s.selectors.Of(s.key)
	if selector == nil {
		err := errors.New("selector is required")
		s.client.Warning(s.hpa, "SelectorRequired", err.Error())
		s.setCondition(autoscalingv2.ScalingActive, false, "InvalidSelector", "the HPA target's scale is missing a selector")
		return nil, err
	}
	pods, rivals := store.Sort(s.pods.List(store.Query{Namespace: s.hpa.Namespace, Labels: *selector})), keySet{}
	for _, pod := range pods {
		for _, key := range s.selectors.Selecting(pod.Namespace, pod.Labels) {
			rivals[key] = true
		}
	}
	if len(rivals) < 2 {
		delete(s.contested, s.key)
		return pods, nil
	}
	keys := slices.SortedFunc(maps.Keys(rivals), store.Key.Compare)
	for _, key := range keys {
		if !s.contested[key] && key != s.key {
			s.wake(s.autoscalers[key], false)
		}
	}
	s.contested[s.key] = true
	err := fmt.Errorf("pods by selector %s are controlled by multiple HPAs: %v", text, keys)
	s.client.Warning(s.hpa, "AmbiguousSelector", err.Error())
	s.setCondition(autoscalingv2.ScalingActive, false, "AmbiguousSelector", err.Error())
	return nil, err
}

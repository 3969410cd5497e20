package runners

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
)

var errNoAction = errors.New("runners: the action and the function that matches must not be nil")

// WaitForEventAfter calls action, once, and waits for an Event in the namespace that matches. It starts
// to watch before the action begins, so it misses nothing. An earlier Event counts only if it is repeated.
// The Events of nodes are in the default namespace. The timeout starts when the action returns.
func WaitForEventAfter(ctx context.Context, c kubernetes.Interface, namespace string, action func(context.Context) error, match func(*corev1.Event) bool, opts ...Option) (found *corev1.Event, err error) {
	config, err := configFor(c, opts, namespace)
	if err != nil {
		return nil, err
	}
	if action == nil || match == nil {
		return nil, errNoAction
	}
	namespace = orDefault(namespace)
	events := &trail[*corev1.Event, *corev1.EventList]{source: c.CoreV1().Events(namespace)}
	obstacle := "there has been none since the action"
	err = followAction(ctx, config, events, action, &obstacle, func(before, after *corev1.Event) bool {
		if after == nil || before != nil && !repeated(before, after) {
			return false
		}
		obstacle = fmt.Sprintf("none since the action matches; the last was %s of %s %s: %s", after.Reason, after.InvolvedObject.Kind, after.InvolvedObject.Name, after.Message)
		if match(after) {
			found = after
		}
		return found != nil
	})
	return found, during(err, "wait for an event in %s", namespace)
}

// repeated tells an Event that has happened again from one that was only edited.
func repeated(before, after *corev1.Event) bool {
	if now, then := after.Series, before.Series; now != nil && (then == nil || now.Count > then.Count) {
		return true
	}
	return after.Count > before.Count || after.LastTimestamp.After(before.LastTimestamp.Time)
}

// WaitForNodeChangeAfter calls action, once, and waits until a node comes to match, however briefly.
// It returns that version of the node. A node that matches beforehand must first cease to, and one that
// does not exist yet may come. It watches and times out as [WaitForEventAfter] does.
func WaitForNodeChangeAfter(ctx context.Context, c kubernetes.Interface, name string, action func(context.Context) error, match func(*corev1.Node) bool, opts ...Option) (found *corev1.Node, err error) {
	config, err := configFor(c, opts, "", name)
	if err != nil {
		return nil, err
	}
	if action == nil || match == nil {
		return nil, errNoAction
	}
	nodes := &trail[*corev1.Node, *corev1.NodeList]{
		source:   c.CoreV1().Nodes(),
		selected: metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()},
	}
	obstacle := "it has not come or changed since the action"
	err = followAction(ctx, config, nodes, action, &obstacle, func(before, after *corev1.Node) bool {
		switch {
		case after != nil && after.Name != name: // a plain fake clientset ignores the selector
		case after == nil:
			obstacle = "it was deleted"
		case !match(after):
			obstacle = "it has changed since the action, but does not match"
		case before != nil && match(before):
			obstacle = "it matched before the action, and has ever since"
		default:
			found = after
		}
		return found != nil
	})
	return found, during(err, "wait for a change of node %s", name)
}

// followAction runs an action between the start of a trail and the change that is enough.
func followAction[T metav1.Object, L runtime.Object](ctx context.Context, config *config, t *trail[T, L], action func(context.Context) error, obstacle *string, enough func(before, after T) bool) error {
	defer t.stop()
	if err := config.insist(ctx, t.begin); err != nil {
		return err
	}
	done := false
	t.gap, t.see = false, func(before, after T) { done = done || enough(before, after) }
	if err := action(ctx); err != nil {
		return fmt.Errorf("the action failed: %w", err)
	}
	return config.clear(ctx, func(ctx context.Context) (string, error) {
		if err := t.catchUp(ctx); !done {
			return *obstacle + t.caveat(), err
		}
		return "", nil
	})
}

package rehearsal

import (
	"context"
	"slices"
	"sort"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	policyv1client "k8s.io/client-go/kubernetes/typed/policy/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
)

// Each node's drain lists the budgets of its pods' namespaces, which grow with the cluster.
// So budgetCopies keeps the lists, and copies again only the budgets that have changed.
// It is used under the engine's lock.
type budgetCopies struct {
	engine   *engine.Engine
	unfollow func()
	lists    map[string]*budgetList // by namespace
}

type budgetList struct {
	items   []policyv1.PodDisruptionBudget // by name
	changed map[int]*policyv1.PodDisruptionBudget
}

func copyBudgets(e *engine.Engine) (*budgetCopies, error) {
	c := &budgetCopies{engine: e, lists: map[string]*budgetList{}}
	return c, e.Do(func() error {
		c.unfollow = store.ViewOf[*policyv1.PodDisruptionBudget](e.Store).Follow(c.observe)
		return nil
	})
}

func (c *budgetCopies) stop() { c.engine.Read(c.unfollow) }

func (c *budgetCopies) observe(write store.Change) {
	budget := write.Object().(*policyv1.PodDisruptionBudget)
	switch list := c.lists[budget.Namespace]; {
	case list == nil:
	case write.Old == nil || write.New == nil:
		delete(c.lists, budget.Namespace)
	default:
		i, _ := sort.Find(len(list.items), func(i int) int { return strings.Compare(budget.Name, list.items[i].Name) })
		list.changed[i] = budget
	}
}

func (c *budgetCopies) in(namespace string) []policyv1.PodDisruptionBudget {
	list := c.lists[namespace]
	if list == nil {
		list = &budgetList{changed: map[int]*policyv1.PodDisruptionBudget{}}
		for _, budget := range store.Sort(store.ViewOf[*policyv1.PodDisruptionBudget](c.engine.Store).List(store.Query{Namespace: namespace})) {
			list.items = append(list.items, *budget.DeepCopy())
		}
		c.lists[namespace] = list
	}
	for i, budget := range list.changed {
		budget.DeepCopyInto(&list.items[i])
	}
	clear(list.changed)
	return slices.Clone(list.items)
}

type sparingPolicy struct {
	policyv1client.PolicyV1Interface
	copies *budgetCopies
}

type sparingBudgets struct {
	policyv1client.PodDisruptionBudgetInterface
	copies    *budgetCopies
	namespace string
}

func (c sparingClient) PolicyV1() policyv1client.PolicyV1Interface {
	return sparingPolicy{c.Interface.PolicyV1(), c.roll.budgets}
}

func (p sparingPolicy) PodDisruptionBudgets(namespace string) policyv1client.PodDisruptionBudgetInterface {
	return sparingBudgets{p.PolicyV1Interface.PodDisruptionBudgets(namespace), p.copies, namespace}
}

// List still makes a call, for a name that no budget can have, so that a fault can refuse or delay it.
func (b sparingBudgets) List(ctx context.Context, opts metav1.ListOptions) (*policyv1.PodDisruptionBudgetList, error) {
	if b.namespace == "" || opts != (metav1.ListOptions{}) {
		return b.PodDisruptionBudgetInterface.List(ctx, opts)
	}
	list, err := b.PodDisruptionBudgetInterface.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=."})
	if err != nil {
		return nil, err
	}
	return list, b.copies.engine.Do(func() error {
		list.Items = b.copies.in(b.namespace)
		return nil
	})
}

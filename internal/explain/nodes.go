package explain

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/nodestate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// node says why a node takes no pods, or does not run them.
func (x *Explainer) node(node *corev1.Node) *cause {
	causes := x.conditions(node)
	if down := x.kubeletDown(node.Name); down != nil && nodestate.Condition(node, corev1.NodeReady) != corev1.ConditionTrue {
		causes[0] = x.dueTo(about(node, "NodeNotReady", "is not Ready"), of(node, down.reason, "its kubelet is down").root(down.outlook))
	}
	if node.Spec.Unschedulable {
		causes = append(causes, cordoned(node))
	}
	if len(causes) == 1 {
		return causes[0]
	}
	return x.dueTo(fact{object: nameOf(node)}, causes...)
}

func cordoned(node *corev1.Node) *cause {
	return about(node, "Cordoned", "is cordoned").root(unless("uncordon " + node.Name))
}

// conditions returns a root for each thing that is wrong with a node's machine.
func (x *Explainer) conditions(node *corev1.Node) (causes []*cause) {
	if down := x.kubeletDown(node.Name); down != nil {
		return []*cause{about(node, down.reason, "has a kubelet that is down").root(down.outlook)}
	}
	if nodestate.Condition(node, corev1.NodeReady) != corev1.ConditionTrue {
		outlook := unless("give " + node.Name + " the condition Ready")
		if x.kubelets != nil && !x.nodes.Entry(store.KeyOf(node)).Fixture {
			outlook = in(moment)
		}
		causes = append(causes, about(node, "NodeNotReady", "is not Ready").root(outlook))
	}
	for _, c := range node.Status.Conditions {
		if c.Status != corev1.ConditionTrue || !strings.HasSuffix(string(c.Type), "Pressure") && c.Type != corev1.NodeNetworkUnavailable {
			continue
		}
		outlook := unless("relieve " + node.Name)
		if x.kubelets != nil && x.kubelets.Relief(node.Name).After(x.now) {
			outlook = in(x.kubelets.Relief(node.Name).Sub(x.now))
		}
		causes = append(causes, about(node, "NodePressure", "has "+string(c.Type)).root(outlook))
	}
	return causes
}

func (x *Explainer) kubeletDown(node string) *cause {
	if _, silent := x.engine.Heartbeats.Silent(node); !silent || x.kubelets == nil {
		return nil
	}
	f := fact{object: join("", "Node", node), reason: "KubeletDown", text: "the kubelet of " + node + " is down"}
	if at := x.kubelets.Boot(node); !at.IsZero() {
		return f.root(in(at.Sub(x.now) + moment))
	}
	return f.root(unless("start the kubelet, or remove the node"))
}

package drain

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
)

// An Action is what a drain does about a pod.
type Action string

// The actions.
const (
	Evict Action = "Evict" // evict it, and wait until it has gone
	Skip  Action = "Skip"  // leave it on the node
	Wait  Action = "Wait"  // do not evict it, but wait until it goes or gets another verdict
	Block Action = "Block" // fail the drain
)

// A Verdict is an action and its reason. The zero value is no opinion.
type Verdict struct {
	Action Action
	Reason Reason
	// Message is for people, and speaks of the pod as "it".
	Message string
	// BestEffort, with Evict, has the drain neither insist on the eviction nor wait for the pod.
	BestEffort bool
	// Also has the further blocks that [Policy.Classify] found behind this one.
	Also []Verdict
}

// Facts are all that a rule may go by. A drain looks up the owner and the budgets only
// for a rule that needs them.
type Facts struct {
	Pod *corev1.Pod
	Now time.Time

	// OwnerMissing is true if the server said that the pod's controller does not exist.
	// A drain can look up a ReplicationController, ReplicaSet, StatefulSet, DaemonSet or Job.
	OwnerMissing bool
	// OwnerErr is why the controller could not be looked up. It may well exist.
	OwnerErr error
	// Replicas is how many pods the controller wants, if its kind says so.
	Replicas *int32

	// Budgets are those that select the pod, in its namespace.
	Budgets []*policyv1.PodDisruptionBudget
	// BudgetsErr is why the budgets could not be listed.
	BudgetsErr error
}

// A Lookup is a set of facts that cost a request.
type Lookup uint

// The lookups, which combine with |.
const (
	LookupOwner   Lookup = 1 << iota // OwnerMissing, OwnerErr and Replicas
	LookupBudgets                    // Budgets and BudgetsErr
)

// A Rule has an opinion of some pods.
type Rule struct {
	// Name identifies the rule to [Policy.Without]. A built-in rule has that of its function.
	Name string
	// Needs says what must be looked up before Decide sees a pod. Nil means nothing.
	Needs func(*corev1.Pod) Lookup
	// Decide must not change the facts, or the objects in them. It is asked again at every poll.
	Decide func(Facts) Verdict
}

// A Policy decides what becomes of each pod, and in what order.
type Policy struct {
	// Rules are asked in order, and the first with an opinion decides. If none has, the pod is evicted.
	Rules []Rule
	// Tier orders the evictions: none starts until the pods of all lower tiers have
	// gone, or are skipped. Nil puts all pods in one tier.
	Tier func(*corev1.Pod) int
}

// With returns a copy of the policy that asks rules before its own.
func (p Policy) With(rules ...Rule) Policy {
	p.Rules = slices.Concat(rules, p.Rules)
	return p
}

// Without returns a copy of the policy that lacks the rules of those names. If a
// name is not that of a rule, the copy blocks every pod with [ReasonInvalid], and says so.
func (p Policy) Without(names ...string) Policy {
	var have []string
	for _, rule := range p.Rules {
		have = append(have, rule.Name)
	}
	p.Rules = slices.DeleteFunc(slices.Clone(p.Rules), func(r Rule) bool { return slices.Contains(names, r.Name) })
	for _, name := range names {
		if !slices.Contains(have, name) {
			mistake := verdict(Block, ReasonInvalid, fmt.Sprintf("the policy has no rule %q to go without, only %q", name, have))
			p = p.With(Rule{Name: string(ReasonInvalid), Decide: func(Facts) Verdict { return mistake }})
		}
	}
	return p
}

// Classify returns the verdict of the first rule that has an opinion. It is pure. After
// a block it goes on to the first opinion that is not one, so as to report them all.
func (p Policy) Classify(facts Facts) Verdict {
	return p.classify(facts, func(Lookup, *Facts) {})
}

// classify has lookUp complete the facts before each rule that needs more of them.
func (p Policy) classify(facts Facts, lookUp func(Lookup, *Facts)) Verdict {
	if facts.Pod == nil {
		return verdict(Block, ReasonInvalid, "there is no pod")
	}
	var blocks []Verdict
	for _, rule := range p.Rules {
		if rule.Needs != nil {
			lookUp(rule.Needs(facts.Pod), &facts)
		}
		v := rule.ask(facts)
		if v.Action == "" || v.Action == Block && slices.ContainsFunc(blocks, func(b Verdict) bool { return b.Reason == v.Reason && b.Message == v.Message }) {
			continue
		}
		if v.Action == Block {
			blocks = append(blocks, v)
		} else if len(blocks) == 0 {
			return v
		} else {
			break
		}
	}
	if len(blocks) == 0 {
		return noObjection()
	}
	first := blocks[0]
	first.Also = slices.Concat(first.Also, blocks[1:])
	return first
}

// ask turns a mistake in a rule into a block, and lets its name stand for a reason that it leaves out.
func (r Rule) ask(facts Facts) Verdict {
	if r.Decide == nil {
		return verdict(Block, ReasonInvalid, fmt.Sprintf("the rule %q has no Decide", r.Name))
	}
	v := r.Decide(facts)
	switch v.Action {
	case "":
		return Verdict{}
	case Evict, Skip, Wait, Block:
	default:
		return verdict(Block, ReasonInvalid, fmt.Sprintf("the rule %q gives the unknown action %q", r.Name, v.Action))
	}
	if v.Reason == "" {
		v.Reason = Reason(r.Name)
	}
	if v.Message == "" {
		v.Message = fmt.Sprintf("the rule %q says so", r.Name)
	}
	v.BestEffort = v.BestEffort && v.Action == Evict
	return v
}

func verdict(action Action, reason Reason, message string) Verdict {
	return Verdict{Action: action, Reason: reason, Message: message}
}

func noObjection() Verdict { return verdict(Evict, ReasonNoObjection, "no rule keeps it on the node") }

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/props/rehearsal"
	"github.com/fakecluster/fakecluster/runners/drain"
)

const (
	kubectlPolicy, autoscalerPolicy, karpenterPolicy = "kubectl", "cluster-autoscaler", "karpenter"
	stayOut, comeBack, replace                       = "stay-out", "return", "replace"

	// noTimeout stands for kubectl's "for ever", which a cluster with a CronJob would never reach.
	noTimeout = 24 * time.Hour

	year       = 365 * 24 * time.Hour
	mostSpares = 5000
)

// rollFlags say how nodes are drained, and what then becomes of them.
type rollFlags struct {
	policy, after     choice
	kubectl           drain.KubectlFlags
	podSelector       string
	grace, skipWait   int32
	parallel, surge   int
	timeout, downtime time.Duration
}

func (f *rollFlags) addTo(cmd *cobra.Command) {
	f.policy.addTo(cmd, "policy", "", "drain as this `TOOL` does", kubectlPolicy, autoscalerPolicy, karpenterPolicy)
	f.after.addTo(cmd, "after", "", "the `FATE` of a drained node", stayOut, comeBack, replace)
	flags := cmd.Flags()
	flags.DurationVar(&f.downtime, "downtime", 2*time.Minute, "how long a drained node takes to return or be replaced")
	flags.IntVar(&f.parallel, "parallel", 1, "drain in batches of `N` nodes")
	flags.IntVar(&f.surge, "surge", 0, "first add `N` spare nodes, like those to drain")
	flags.DurationVar(&f.timeout, "timeout", time.Hour, "give up on a node after this much virtual time; 0 waits a day")
	flags.Int32Var(&f.grace, "grace-period", -1, "give each pod so many `SECONDS` to stop, at least 1; if negative, its own")
	flags.BoolVar(&f.kubectl.DeleteEmptyDirData, "delete-emptydir-data", false, "kubectl: evict pods that have emptyDir volumes")
	flags.BoolVar(&f.kubectl.Force, "force", false, "kubectl: evict pods that no controller will replace")
	flags.BoolVar(&f.kubectl.IgnoreDaemonSets, "ignore-daemonsets", true, "kubectl: leave the pods of DaemonSets; if false, they block")
	flags.StringVar(&f.podSelector, "pod-selector", "", "kubectl: evict only the pods that this label `SELECTOR` picks")
	flags.Int32Var(&f.skipWait, "skip-wait-for-delete-timeout", 0, "kubectl: do not wait for a pod that is so many `SECONDS` past its deletion time")
}

func (f *rollFlags) options(cmd *cobra.Command) ([]rehearsal.Option, error) {
	switch {
	case f.timeout < 0 || f.timeout > year:
		return nil, fmt.Errorf("--timeout must be from zero to a year, not %s", f.timeout)
	case f.downtime < 0 || f.downtime > year:
		return nil, fmt.Errorf("--downtime must be from zero to a year, not %s", f.downtime)
	case f.parallel < 1:
		return nil, fmt.Errorf("--parallel must be at least 1, not %d", f.parallel)
	case f.surge < 0 || f.surge > mostSpares:
		return nil, fmt.Errorf("--surge must be from 0 to %d, not %d", mostSpares, f.surge)
	case f.after.value == stayOut && cmd.Flags().Changed("downtime"):
		return nil, errors.New("--downtime needs --after return or --after replace")
	}
	policy, err := f.drainPolicy(cmd)
	if err != nil {
		return nil, err
	}
	opts := []rehearsal.Option{
		rehearsal.WithPolicy(policy), rehearsal.WithTimeout(cmp.Or(f.timeout, noTimeout)), rehearsal.WithBatchSize(f.parallel), rehearsal.WithSurge(f.surge),
	}
	if f.grace >= 0 {
		opts = append(opts, rehearsal.WithGracePeriod(time.Duration(max(f.grace, 1))*time.Second))
	}
	if f.policy.value != karpenterPolicy { // the only one that waits for them
		opts = append(opts, rehearsal.WithoutVolumeWait())
	}
	switch f.after.value {
	case comeBack:
		opts = append(opts, rehearsal.WithReturn(f.downtime))
	case replace:
		opts = append(opts, rehearsal.WithReplacement(f.downtime))
	}
	return opts, nil
}

func (f *rollFlags) drainPolicy(cmd *cobra.Command) (policy drain.Policy, err error) {
	if f.policy.value == kubectlPolicy {
		f.kubectl.SkipWaitForDeleteTimeout = time.Duration(f.skipWait) * time.Second
		if f.podSelector != "" {
			if f.kubectl.PodSelector, err = labels.Parse(f.podSelector); err != nil {
				return policy, fmt.Errorf("--pod-selector: %w", err)
			}
		}
		return drain.Kubectl(f.kubectl), nil
	}
	for _, name := range []string{"delete-emptydir-data", "force", "ignore-daemonsets", "pod-selector", "skip-wait-for-delete-timeout"} {
		if cmd.Flags().Changed(name) {
			return policy, fmt.Errorf("--%s is kubectl's, and does not apply to --policy %s", name, f.policy.value)
		}
	}
	if f.policy.value == karpenterPolicy {
		return drain.Karpenter(), nil
	}
	return drain.ClusterAutoscaler(drain.AutoscalerFlags{}), nil
}

// nameRemedies says which flag or annotation would lift each objection of the policy's.
func (f *rollFlags) nameRemedies(result *rehearsal.Result) {
	const force, annotate = "allow it with --force", "move the pod yourself, or annotate it with cluster-autoscaler.kubernetes.io/safe-to-evict=true"
	remedies := map[string]map[drain.Reason]string{
		kubectlPolicy: {
			drain.ReasonLocalStorage: "allow it with --delete-emptydir-data", drain.ReasonDaemonSet: "allow it with --ignore-daemonsets",
			drain.ReasonUnreplicated: force, drain.ReasonOwnerMissing: force,
		},
		autoscalerPolicy: {
			drain.ReasonLocalStorage: annotate, drain.ReasonUnreplicated: annotate, drain.ReasonKubeSystem: annotate, drain.ReasonAnnotation: annotate,
		},
	}[f.policy.value]
	for _, node := range result.Nodes {
		for i := range node.Blockers {
			chains := slices.Clone(node.Blockers[i].Chains)
			for j, chain := range chains {
				if remedy := remedies[drain.Reason(chain.Steps[len(chain.Steps)-1].Reason)]; remedy != "" && !chain.Outlook.WaitingHelps {
					chains[j].Outlook.Remedy = remedy
				}
			}
			node.Blockers[i].Chains = chains
		}
	}
}

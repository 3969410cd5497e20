package sim_test

import (
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/scheduler"
	"github.com/fakecluster/fakecluster/sim"
)

const childVariable = "FAKECLUSTER_RUN_FAILING_TESTS"

func tickForEver() {
	for {
		time.Sleep(time.Millisecond)
	}
}

// failures are tests that must fail, each with patterns that its output must match.
var failures = []struct {
	name string
	opts []sim.Option
	test func(*testing.T, *sim.Cluster)
	want []string
}{
	{
		name: "assertion", opts: []sim.Option{sim.WithNodes(2, sim.Capacity("cpu", "2")), sim.WithSeed(42)},
		test: func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Add(sim.Deployment("web", 4, sim.Requests("cpu", "1")), sim.Budget("web", sim.MinAvailable(3))))
			require.NoError(t, c.Settle())
			_, err := drain.Node(t.Context(), c.Client(), "node-1")
			require.NoError(t, err)
		},
		want: []string{
			`seed 42`, `FAKECLUSTER_SEED=42 go test -run '\^TestFailing\$/\^assertion\$'`,
			`unhealthy:\s+web-\S+ cannot be evicted → web allows 0 → web-\S+ is Pending → it needs 1 cpu, and node-2 has 0 free beside web-\S+ and web-\S+ → ` +
				`the only node left, node-1, was cordoned until a moment ago\s+waiting will help: about \ds\s+` +
				`Deployment web has 3 of 4 available → web-\S+ is Pending \(see above\)\s+last refusals:`,
			`(?s)last events:.*FailedScheduling: 0/2 nodes are available: 1 Insufficient cpu, 1 node\(s\) were unschedulable`,
			`(?s)last refusals:.* user evict Pod default/web-\S+: refused: 429 .* needs 3 healthy pods and has 3 currently\) \(\d+ times\)`,
			`(?s)last writes:.*kubelet delete Pod default/web-\S+: gone`,
		},
	},
	{
		name: "cleanup",
		test: func(t *testing.T, c *sim.Cluster) { t.Cleanup(t.Fail) },
		want: []string{`seed \d+`, `nothing is unhealthy`},
	},
	{
		name: "panic",
		test: func(*testing.T, *sim.Cluster) { panic("at the disco") },
		want: []string{`panic: at the disco`, `failure_test.go:\d+`, `seed \d+`},
	},
	{
		name: "parallel",
		test: func(t *testing.T, _ *sim.Cluster) { t.Parallel() },
		want: []string{`t.Parallel called inside synctest bubble`},
	},
	{
		name: "invariant", opts: []sim.Option{sim.WithInvariants(atMostOnePod())},
		test: func(t *testing.T, c *sim.Cluster) { require.NoError(t, c.Add(sim.Pod("a"), sim.Pod("b"))) },
		want: []string{`at-most-one-pod: Pod default/a: there are 2`, `(?s)writes that led to it:.*user create Pod default/a`, `1 more of at-most-one-pod`, `seed \d+`},
	},
	{
		name: "observe",
		test: func(_ *testing.T, c *sim.Cluster) { c.Observe("deployment/typo") },
		want: []string{`there is no Deployment default/typo`},
	},
	{
		name: "hook",
		test: func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Admit(reactors.Validating("nosy", func(*podRequest) error { c.Pods(); return nil })))
			require.NoError(t, c.Add(sim.Deployment("web", 1)))
			require.NoError(t, c.Settle())
		},
		want: []string{`use the hook's Handle: the hook is "nosy"`, `failure_test.go:\d+`},
	},
	{
		name: "Fatal in a filter", opts: []sim.Option{sim.WithNodes(1)},
		test: func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.ExtendScheduler(scheduler.Filter("strict", func(*corev1.Pod, scheduler.Node) error { t.Fatal("no"); return nil })))
			require.NoError(t, c.Add(sim.Pod("a")))
			time.Sleep(time.Minute)
		},
		want: []string{`the hook "strict" ended its goroutine`},
	},
	{
		name: "hook waits",
		test: func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Admit(reactors.Validating("patient", func(*podRequest) error {
				settled := make(chan error)
				go func() { settled <- c.Settle() }()
				return <-settled
			})))
			_ = c.Add(sim.Pod("a"))
		},
		want: []string{`the hook "patient" has been blocked for over 10m0s of virtual time`, `failure_test.go:\d+`},
	},
	{
		name: "hook waits for a mutex", opts: []sim.Option{sim.WithStallLimit(200 * time.Millisecond)},
		test: func(t *testing.T, c *sim.Cluster) {
			var mu sync.Mutex
			require.NoError(t, c.Admit(reactors.Validating("locks", func(*podRequest) error { mu.Lock(); return nil })))
			_ = c.Add(sim.Pod("a"), sim.Pod("b"))
		},
		want: []string{`virtual time has stood still`, `\[sync.Mutex.Lock\]\s+in \S+ \(\S+failure_test.go:\d+\)`, `seed \d+`},
	},
	{
		name: "leak",
		test: func(*testing.T, *sim.Cluster) { go tickForEver() },
		want: []string{`goroutines were left behind`, `in \S+tickForEver`, `started by \S+ \(\S+failure_test.go:\d+\)`},
	},
	{
		name: "blocked",
		test: func(*testing.T, *sim.Cluster) { <-make(chan int) },
		want: []string{`has not ended after 175200h0m0s`, `\[chan receive \(durable\)\]\s+in \S+ \(\S+failure_test.go:\d+\)`},
	},
	{
		name: "time limit", opts: []sim.Option{sim.WithTimeLimit(time.Minute)},
		test: func(t *testing.T, _ *sim.Cluster) { wait.Until(func() {}, time.Second, t.Context().Done()) },
		want: []string{`has not ended after 1m0s of virtual time`, `failure_test.go:\d+`},
	},
	{
		name: "recurring timer", opts: []sim.Option{sim.WithStallLimit(50 * time.Millisecond)},
		test: func(t *testing.T, _ *sim.Cluster) { wait.Until(func() {}, time.Second, t.Context().Done()) },
		want: []string{`has not ended after \S+ of virtual time; if it needs longer, use sim.WithTimeLimit`},
	},
	{
		name: "endless cleanup", opts: []sim.Option{sim.WithTimeLimit(time.Second)},
		test: func(t *testing.T, _ *sim.Cluster) {
			t.Cleanup(func() { wait.Until(func() {}, time.Minute, make(chan struct{})) })
		},
		want: []string{`has not ended after 1s of virtual time`},
	},
	{
		name: "NeverStop", opts: []sim.Option{sim.WithStallLimit(200 * time.Millisecond)},
		test: func(*testing.T, *sim.Cluster) {
			go func() { <-wait.NeverStop }()
			time.Sleep(time.Second)
		},
		want: []string{`virtual time has stood still for 200ms`, `\[chan receive\]\s+in \S+ \(\S+failure_test.go:\d+\)\s+started by`, `nothing is unhealthy`},
	},
	{
		name: "mutex", opts: []sim.Option{sim.WithStallLimit(200 * time.Millisecond)},
		test: func(*testing.T, *sim.Cluster) {
			var mu sync.Mutex
			for range 2 {
				go func() {
					mu.Lock()
					defer mu.Unlock()
					time.Sleep(time.Second)
				}()
			}
			time.Sleep(time.Minute)
		},
		want: []string{`\[sync.Mutex.Lock\]\s+in \S+ \(\S+failure_test.go:\d+\)`},
	},
}

func TestFailing(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		t.Skip("run by TestAFailureNamesItsCauseAndSparesOtherTests")
	}
	for _, f := range failures {
		t.Run(f.name, func(t *testing.T) { sim.Test(t, f.test, f.opts...) })
	}
	t.Run("last", func(t *testing.T) {
		sim.Test(t, func(t *testing.T, _ *sim.Cluster) {
			go func() { // takes its time to end, but does
				<-t.Context().Done()
				time.Sleep(30 * time.Second)
			}()
		})
	})
	t.Run("skipped", func(t *testing.T) { sim.Test(t, func(t *testing.T, _ *sim.Cluster) { t.Skip() }) })
}

func TestAFailureNamesItsCauseAndSparesOtherTests(t *testing.T) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFailing$", "-test.v", "-test.timeout=2m")
	child.Env = append(os.Environ(), childVariable+"=1")
	output, err := child.CombinedOutput()
	require.Error(t, err)
	require.NotContains(t, string(output), "DATA RACE")
	require.Contains(t, string(output), "--- PASS: TestFailing/last")
	require.NotContains(t, string(output), "--- FAIL: TestFailing/skipped")

	sections := regexp.MustCompile(`(?m)^=== RUN   TestFailing/.*$`).Split(string(output), -1)[1:]
	for i, f := range failures {
		require.Contains(t, string(output), "--- FAIL: TestFailing/"+regexp.MustCompile(" ").ReplaceAllString(f.name, "_"))
		for _, pattern := range f.want {
			require.Regexp(t, pattern, sections[i], f.name)
		}
	}
}

func TestADiagnosisSaysWhyWorkloadsAreUnwell(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	job := sim.Job("report")
	job.Spec.BackoffLimit = new(int32)
	require.NoError(t, c.Script(sim.InNamespace("default"), kubeletsim.ExitsAfter(0, 1)))
	require.NoError(t, c.Add(job, sim.StatefulSet("db", 2)))
	require.NoError(t, c.Advance(time.Minute+20*time.Second))
	for _, want := range []string{
		"Job report has failed: Job has reached the specified backoff limit → report-",
		"StatefulSet db has 0 of 2 ready → db-0 (and 1 like it) is not Ready → its container main exits (code 1)",
	} {
		require.Contains(t, c.Diagnosis(), want)
	}
}

package stress

import (
	"flag"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/fakecluster/fakecluster/sim"
)

var scale = flag.Int("stress.scale", 1, "how many times as long to make the runs")

// patience bounds, in real time, what should take a moment.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	klog.SetLogger(klog.Logger{}) // informers complain of clusters that are closed under them
	os.Exit(m.Run())
}

// A mode is a way to run time.
type mode string

const (
	stepped   mode = "stepped"
	inBubble  mode = "bubble"
	wallClock mode = "wall clock"
)

// run gives f a new cluster. It does not use sim.Test, which would fail a test for the misuse that many of these are about.
func (m mode) run(t *testing.T, f func(*testing.T, *sim.Cluster), opts ...sim.Option) {
	body := func(t *testing.T) {
		c, err := sim.New(opts...)
		require.NoError(t, err)
		defer c.Close()
		f(t, c)
	}
	switch m {
	case inBubble:
		synctest.Test(t, body)
	case wallClock:
		opts = append(slices.Clip(opts), sim.WithWallClock(2000))
		fallthrough
	default:
		body(t)
	}
}

// inEachMode runs f as a subtest for each mode, and requires that it leaves no goroutine.
func inEachMode(t *testing.T, f func(*testing.T, mode)) {
	for _, m := range []mode{stepped, inBubble, wallClock} {
		t.Run(string(m), func(t *testing.T) {
			before := goroutines()
			f(t, m)
			requireNoneBut(t, before)
		})
	}
}

var goroutineID = regexp.MustCompile(`^goroutine \d+`)

// goroutines returns the stack of each.
func goroutines() map[string]string {
	buf := make([]byte, 4<<20)
	stacks := map[string]string{}
	for stack := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
		stacks[goroutineID.FindString(stack)] = stack
	}
	return stacks
}

func requireNoneBut(t *testing.T, before map[string]string) {
	t.Helper()
	for deadline, pause := time.Now().Add(patience), time.Millisecond; ; pause *= 2 {
		var left []string
		for id, stack := range goroutines() {
			if before[id] == "" {
				left = append(left, stack)
			}
		}
		if len(left) == 0 {
			return
		}
		require.True(t, time.Now().Before(deadline), "goroutines are left:\n%s", strings.Join(left, "\n\n"))
		time.Sleep(min(pause, time.Second))
	}
}

// bothDoors returns a fake and a real clientset, which call as "fake" and "user".
func bothDoors(c *sim.Cluster) []kubernetes.Interface {
	return []kubernetes.Interface{c.ClientFor("fake"), c.RESTClientset()}
}

// everyDoor adds a clientset that calls over a socket, where the mode allows one.
func everyDoor(t *testing.T, m mode, c *sim.Cluster) []kubernetes.Interface {
	if m == inBubble {
		return bothDoors(c)
	}
	return append(bothDoors(c), served(t, c))
}

func served(t *testing.T, c *sim.Cluster) kubernetes.Interface {
	server, err := c.Serve(0)
	require.NoError(t, err)
	return kubernetes.NewForConfigOrDie(server.RESTConfig())
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

package stress

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

// methods returns a call of each of the cluster's, so that one added later is tried too. An argument is the first sample of its type.
func methods(t *testing.T, c *sim.Cluster) map[string]func() []reflect.Value {
	file, manifests := filepath.Join(t.TempDir(), "secret.yaml"), &sim.Manifests{}
	require.NoError(t, os.WriteFile(file, []byte(manifest), 0o600))
	require.NoError(t, manifests.ReadFiles(file))
	names := map[string]string{"Explain": "pod/db-0", "ExplainEviction": "db-0", "Observe": "statefulset/db"}
	calls, cluster := map[string]func() []reflect.Value{}, reflect.ValueOf(c)
	for i := range cluster.NumMethod() {
		name, method := cluster.Type().Method(i).Name, cluster.Method(i)
		samples := []any{
			"node-1", 0, time.Second, context.Background(), strings.NewReader(manifest), []string{file}, manifests, sim.Pod("static"), sim.Named("db-0"),
			corev1.ResourceMemory, reactors.DeploymentController, sim.Calls{Resource: "limitranges"}, sim.ServerError(), &fake.Clientset{},
			func(context.Context, *sim.Process) error { return nil }, reactors.ControllerFunc(func(reactors.Client, types.NamespacedName) error { return nil }),
		}
		if names[name] != "" {
			samples[0] = names[name]
		}
		var args []reflect.Value
		for j := range method.Type().NumIn() {
			if method.Type().IsVariadic() && j == method.Type().NumIn()-1 {
				break
			}
			at := slices.IndexFunc(samples, func(sample any) bool { return reflect.TypeOf(sample).AssignableTo(method.Type().In(j)) })
			require.NotEqual(t, -1, at, "%s needs a sample of %s", name, method.Type().In(j))
			args = append(args, reflect.ValueOf(samples[at]))
		}
		calls[name] = func() []reflect.Value { return method.Call(args) }
	}
	return calls
}

func TestEveryMethodMayRaceWithClose(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		for round := range 3 * *scale {
			m.run(t, func(t *testing.T, c *sim.Cluster) {
				require.NoError(t, c.Add(sim.StatefulSet("db", 1)))
				require.NoError(t, c.Settle())
				var wg sync.WaitGroup
				for name, call := range methods(t, c) {
					wg.Go(func() {
						for range round % 3 * len(name) {
							runtime.Gosched()
						}
						for _, result := range call() {
							if err, ok := result.Interface().(error); ok {
								assert.NotContains(t, err.Error(), "panicked", name)
							}
						}
					})
				}
				wg.Wait()
			}, sim.WithNodes(1))
		}
	})
}

func TestEveryMethodAnswersAfterClose(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		m.run(t, func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Add(sim.StatefulSet("db", 1), sim.Service("db")))
			require.NoError(t, c.Settle())
			injection, err := c.Inject(sim.Calls{}, sim.ServerError())
			require.NoError(t, err)
			require.Error(t, listNodes(c))
			observer, timeline := c.Observe("statefulset/db"), c.Record()

			c.Close()

			for name, call := range methods(t, c) {
				for _, result := range call() {
					switch {
					case name == "Attach" || name == "Serve" && m == inBubble: // the first only wires a fake up, and the second never works
					case result.Type() == reflect.TypeFor[error]():
						assert.Contains(t, fmt.Sprint(result), closed, name)
					case result.Kind() == reflect.Slice:
						assert.Zero(t, result.Len(), name)
					}
				}
			}
			injection.Stop()
			require.Equal(t, 1, injection.Hits())
			require.Equal(t, 1, observer.LowestReady())
			require.NoError(t, timeline.WriteHTML(io.Discard, ""))
			require.ErrorContains(t, c.Record().WriteHTML(io.Discard, ""), closed)
			require.ErrorContains(t, c.Observe("statefulset/db").Err(), closed)
			require.Contains(t, c.Diagnosis(), closed)
			require.Nil(t, sim.Get[*corev1.Node](c, "node-1"))
			require.ErrorContains(t, c.Client().Tracker().Add(sim.Pod("a")), closed)
			for _, door := range bothDoors(c) {
				_, err := door.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{})
				require.ErrorContains(t, err, closed)
			}
		}, sim.WithNodes(1))
	})
}

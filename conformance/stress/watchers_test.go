package stress

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/sim"
)

// A sighting is a write to a Secret, as its writer or a watcher saw it.
type sighting struct {
	kind    watch.EventType
	name    string
	version uint64 // a writer is not told that of a deletion
}

func sight(kind watch.EventType, s *corev1.Secret) sighting {
	return sighting{kind, s.Name, versionOf(s.ResourceVersion)}
}

// writeSecret takes a Secret through its life, and returns the three events that a watcher must see.
func writeSecret(ctx context.Context, door kubernetes.Interface, name string) ([]sighting, error) {
	secrets := door.CoreV1().Secrets("default")
	created, err := secrets.Create(ctx, &corev1.Secret{ObjectMeta: named(name)}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	updated, err := secrets.Update(ctx, &corev1.Secret{ObjectMeta: named(name), Type: created.Type, Data: map[string][]byte{"a": {1}}}, metav1.UpdateOptions{})
	if err != nil {
		return nil, err
	}
	return []sighting{sight(watch.Added, created), sight(watch.Modified, updated), {watch.Deleted, name, 0}}, secrets.Delete(ctx, name, metav1.DeleteOptions{})
}

// follow reads the events after a version up to the Secret "last". It stops its watch and resumes after every stint events.
func follow(ctx context.Context, door kubernetes.Interface, from string, stint int) (seen []sighting, err error) {
	for {
		w, err := door.CoreV1().Secrets("default").Watch(ctx, metav1.ListOptions{ResourceVersion: from})
		if err != nil {
			return seen, err
		}
		for range stint {
			event := <-w.ResultChan()
			secret, ok := event.Object.(*corev1.Secret)
			if !ok {
				w.Stop()
				return seen, fmt.Errorf("after %d events the watch gave %v", len(seen), event)
			} else if secret.Name == "last" {
				w.Stop()
				return seen, nil
			}
			seen, from = append(seen, sight(event.Type, secret)), secret.ResourceVersion
		}
		w.Stop()
	}
}

func TestWatchersSeeEveryEventOnceAndInOrder(t *testing.T) {
	lives := min(2**scale, 50) // a watch can resume from the last 10,000 writes
	inEachMode(t, func(t *testing.T, m mode) {
		m.run(t, func(t *testing.T, c *sim.Cluster) {
			doors := everyDoor(t, m, c)
			start, err := c.Client().CoreV1().Secrets("default").List(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			var watchers sync.WaitGroup
			seen := make([][]sighting, 2*len(doors))
			for i := range seen {
				watchers.Go(func() {
					var err error
					seen[i], err = follow(t.Context(), doors[i/2], start.ResourceVersion, []int{1 << 30, 47 * *scale}[i%2])
					assert.NoError(t, err)
				})
			}
			written := make([][]sighting, callers)
			amidWork(t, c, func(caller int) {
				for i := range lives {
					life, err := writeSecret(t.Context(), doors[caller%len(doors)], fmt.Sprint("s", caller, "-", i))
					assert.NoError(t, err)
					written[caller] = append(written[caller], life...)
				}
			})
			require.NoError(t, c.Add(&corev1.Secret{ObjectMeta: named("last")}))
			watchers.Wait()

			for _, other := range seen[1:] {
				require.Equal(t, seen[0], other)
			}
			got := make([][]sighting, callers)
			for i, s := range seen[0] {
				require.True(t, i == 0 || seen[0][i-1].version < s.version, "event %d is out of order", i)
				var caller int
				_, err := fmt.Sscanf(s.name, "s%d-", &caller)
				require.NoError(t, err)
				if s.kind == watch.Deleted {
					s.version = 0
				}
				got[caller] = append(got[caller], s)
			}
			require.Equal(t, written, got)
		}, sim.WithNodes(1))
	})
}

// Its 10 MB are more than a channel, an HTTP/2 stream's window and a socket hold.
func TestWatchersThatNeverReadBlockNobody(t *testing.T) {
	const writes = 160
	big := &corev1.Secret{ObjectMeta: named("big"), Data: map[string][]byte{"a": []byte(strings.Repeat("a", 48<<10))}}
	inEachMode(t, func(t *testing.T, m mode) {
		m.run(t, func(t *testing.T, c *sim.Cluster) {
			doors := everyDoor(t, m, c)
			var unread []watch.Interface
			for _, door := range slices.Concat(doors, doors[:1]) {
				w, err := door.CoreV1().Secrets("default").Watch(t.Context(), metav1.ListOptions{})
				require.NoError(t, err)
				defer w.Stop()
				unread = append(unread, w)
			}
			require.NoError(t, c.Add(big))
			for i := range writes {
				next := big.DeepCopy()
				next.Labels = map[string]string{"write": fmt.Sprint(i)}
				_, err := c.Client().CoreV1().Secrets("default").Update(t.Context(), next, metav1.UpdateOptions{})
				require.NoError(t, err)
			}

			require.NoError(t, c.Add(sim.Deployment("web", 2)))
			require.NoError(t, c.Advance(10*time.Second))
			for _, door := range doors { // on the connection of a watch that is stuck
				pods, err := door.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{})
				require.NoError(t, err)
				require.Len(t, pods.Items, 2)
			}
			late := unread[len(doors)].ResultChan()
			require.Equal(t, watch.Added, (<-late).Type)
			for i := range writes {
				require.Equal(t, fmt.Sprint(i), (<-late).Object.(*corev1.Secret).Labels["write"])
			}
			c.Close()
		}, sim.WithNodes(1), sim.WithoutActions())
	})
}

package stress

import (
	"errors"
	"io"
	"path"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/sim"
)

// collections returns the path of everything that can be listed.
func collections(t *testing.T, c *sim.Cluster) (paths []string) {
	lists, err := c.RESTClientset().Discovery().ServerPreferredResources()
	require.NoError(t, err)
	for _, list := range lists {
		root := "/apis"
		if list.GroupVersion == "v1" {
			root = "/api"
		}
		for _, resource := range list.APIResources {
			if slices.Contains(resource.Verbs, "list") {
				paths = append(paths, path.Join(root, list.GroupVersion, resource.Name))
			}
		}
	}
	return paths
}

// Answers are encoded and copied outside the lock, from objects that are shared. The race detector shows whether that writes to any.
func TestEverythingMayBeReadInEveryFormWhileTheClusterWorks(t *testing.T) {
	stepped.run(t, func(t *testing.T, c *sim.Cluster) {
		paths, timeline := collections(t, c), c.Record()
		config := c.RESTConfig()
		config.Impersonate.UserName = "reader"
		client := kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient()
		reads := []func() error{
			func() error {
				c.Trace()
				c.Diagnosis()
				c.Pods()
				c.Backends("web")
				c.Evictions()
				return nil
			},
			func() error {
				_, err := c.Explain("node/node-2")
				return errors.Join(err, timeline.WriteHTML(io.Discard, ""))
			},
		}
		for _, form := range []string{"application/json", "application/vnd.kubernetes.protobuf", "application/json;as=Table;v=v1;g=meta.k8s.io"} {
			reads = append(reads, func() (err error) {
				for _, path := range paths {
					if failed := client.Get().AbsPath(path).SetHeader("Accept", form).Do(t.Context()).Error(); !apierrors.IsNotAcceptable(failed) {
						err = errors.Join(err, failed)
					}
					runtime.Gosched()
				}
				return err
			})
		}
		var readers sync.WaitGroup
		defer readers.Wait()
		eventfulDay(t, c, func() {
			for _, read := range slices.Repeat(reads, 1+*scale) {
				readers.Go(func() { assert.NoError(t, read()) })
			}
		})
	}, sim.WithNodes(6))
}

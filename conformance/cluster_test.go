package conformance

import (
	"net/http"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

// A cluster is what a scenario talks to: a real one, or either door of a simulated one.
type cluster struct {
	client   kubernetes.Interface
	dynamic  dynamic.Interface
	http     *http.Client // nil for the fake
	host     string
	warnings *warningLog

	settle  func()                // returns once the cluster has stopped changing
	compact func(revision string) // returns once that revision is compacted
	forget  func()                // nil for a real cluster; makes the simulator forget its past, as a cache that has just started has

	stopKubelet, startKubelet func(node string) // the second may take some seconds to show

	script func(sim.Trait, ...kubeletsim.Behavior) error // nil for a real cluster
}

func connect(config *rest.Config) cluster {
	warnings := &warningLog{}
	config.QPS, config.WarningHandler, config.UserAgent = -1, warnings, "conformance.test/1"
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return noRetries{next} })
	client := must(rest.HTTPClientFor(config))
	return cluster{
		client: must(kubernetes.NewForConfigAndClient(config, client)), dynamic: must(dynamic.NewForConfigAndClient(config, client)),
		http: client, host: config.Host, warnings: warnings,
	}
}

// noRetries hides Retry-After from client-go, so that the server's first answer is the one that counts.
type noRetries struct{ next http.RoundTripper }

func (n noRetries) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := n.next.RoundTrip(req)
	if err == nil {
		resp.Header.Del("Retry-After")
	}
	return resp, err
}

package validation

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

// ordinaryPod returns what a ReplicaSet's pod is once admitted.
func ordinaryPod(t testing.TB) *corev1.Pod {
	var pod corev1.Pod
	require.NoError(t, yaml.UnmarshalStrict([]byte(`
metadata: {name: web-5d59d67564-x7k2p, labels: {app: web}}
spec:
  serviceAccountName: default
  containers:
  - name: web
    image: example.com/web:1
    resources: {requests: {cpu: 100m, memory: 128Mi}}
    volumeMounts: [{name: kube-api-access-x7k2p, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}]
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  volumes:
  - name: kube-api-access-x7k2p
    projected:
      sources:
      - serviceAccountToken: {path: token}
      - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
      - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
`), &pod))
	return defaults.Copy(&pod)
}

func BenchmarkOrdinaryPod(b *testing.B) {
	pod := ordinaryPod(b)
	b.ReportAllocs()
	for b.Loop() {
		defaults.Apply(pod)
		if errs := Create(pod); len(errs) > 0 {
			b.Fatal(errs)
		}
	}
}

func TestOrdinaryPodBuildsNoPaths(t *testing.T) {
	pod := ordinaryPod(t)
	require.Empty(t, Create(pod))
	require.LessOrEqual(t, testing.AllocsPerRun(10, func() { Create(pod) }), 2.0)
}

func TestQuickNameChecksAgreeWithTheLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`(a{60})?[a1A_./-]{0,6}`).Draw(t, "name")
		count := func(check func(*podCheck, podPath, string)) int {
			var c podCheck
			check(&c, podPath{}, name)
			return len(c.errs)
		}
		require.Len(t, utilvalidation.IsDNS1123Label(name), count((*podCheck).dnsLabel))
		require.Len(t, utilvalidation.IsDNS1123Subdomain(name), count((*podCheck).subdomain))
		require.Len(t, utilvalidation.IsValidPortName(name), count((*podCheck).portName))
		require.Len(t, content.IsLabelKey(name), count((*podCheck).qualifiedName))
	})
}

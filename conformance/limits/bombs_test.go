package limits

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fakecluster/fakecluster/sim"
)

// The codes are those of Kubernetes 1.34.3, but for the exponents, which it has no limit on.
func TestPatchesAtTheLimits(t *testing.T) {
	nested := strings.Repeat(`{"a":`, 10_001) + "1" + strings.Repeat("}", 10_001)
	copies := func(size, n int, to string) string {
		return `[{"op":"add","path":"/a","value":{"l":[],"v":"` + strings.Repeat("x", size) + `"}}` + strings.Repeat(`,{"op":"copy","from":"/a/v","path":"`+to+`"}`, n) + "]"
	}
	const deployment = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"a"},"spec":`
	const exponent = `{"template":{"spec":{"overhead":{"cpu":"1e-999999999"}}}}`
	for name, tc := range map[string]struct {
		kind  types.PatchType
		patch string
		code  int32
	}{
		"deep merge":          {types.MergePatchType, nested, 400},
		"deep apply":          {types.ApplyPatchType, nested, 400},
		"many small copies":   {types.JSONPatchType, copies(20, 1000, "/a/l/-"), 0},
		"copies to one place": {types.JSONPatchType, copies(100_000, 32, "/a/w"), 422},
		"number that wraps":   {types.ApplyPatchType, deployment + `{"replicas":9223372036854775807}}`, 422},
		"patched exponent":    {types.StrategicMergePatchType, `{"spec":` + exponent + "}", 422},
		"applied exponent":    {types.ApplyPatchType, deployment + exponent + "}", 400},
	} {
		t.Run(name, func(t *testing.T) {
			status := checkPatch(t, subjects()[7], tc.kind, edit{value: []byte(tc.patch)})
			require.Equal(t, tc.code, status.Code, status.Message)
		})
	}
}

func TestAnExponentInProtobufIsRefused(t *testing.T) {
	const harmless, bomb = "123456789123", "1e-999999999" // of one length, so the encoding stays valid
	var body bytes.Buffer
	pod := sim.Pod("a", sim.Requests("cpu", harmless))
	pod.APIVersion, pod.Kind = "v1", "Pod"
	require.NoError(t, protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(pod, &body))
	require.Contains(t, body.String(), harmless)

	err := newCluster(t).RESTClientset().CoreV1().RESTClient().Post().Namespace("default").Resource("pods").
		SetHeader("Content-Type", runtime.ContentTypeProtobuf).Body([]byte(strings.Replace(body.String(), harmless, bomb, 1))).Do(t.Context()).Error()
	require.True(t, apierrors.IsBadRequest(err), err)
}

package validation_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
	"github.com/fakecluster/fakecluster/reactors/internal/validation"
)

// These objects are too large for a script. The messages are those of Kubernetes 1.34.3.
func TestConfigurationHoldsAMebibyte(t *testing.T) {
	full := strings.Repeat("x", 1<<20)
	configMap := &corev1.ConfigMap{Data: map[string]string{"a": full}}
	secret := &corev1.Secret{StringData: map[string]string{"a": full}}
	require.Empty(t, validation.Create(configMap))
	require.Empty(t, validation.Create(defaults.Copy(secret)))

	configMap.BinaryData = map[string][]byte{"b": {0}}
	secret.Data = configMap.BinaryData
	require.EqualError(t, validation.Create(configMap).ToAggregate(), "[]: Too long: may not be more than 1048576 bytes")
	require.EqualError(t, validation.Create(defaults.Copy(secret)).ToAggregate(), "data: Too long: may not be more than 1048576 bytes")
}

func TestAScheduleThatIsOnlyAZoneIsRefused(t *testing.T) {
	cronJob := defaults.Copy(&batchv1.CronJob{Spec: batchv1.CronJobSpec{Schedule: "TZ=UTC"}})
	require.ErrorContains(t, validation.Create(cronJob).ToAggregate(), "cannot use TZ or CRON_TZ in schedule")
}

func TestRevisionDataMayBeEncodedAnew(t *testing.T) {
	revision := func(data string) *appsv1.ControllerRevision {
		return &appsv1.ControllerRevision{Data: runtime.RawExtension{Raw: []byte(data)}}
	}
	old := revision(`{"b": [null], "a": 1}`)
	require.Empty(t, validation.Update(revision(`{"a":1,"b":[null]}`), old))
	for _, data := range []string{`{"a":1,"b":[1]}`, `{"a":null,"b":[null]}`, `null`, `[`} {
		require.Len(t, validation.Update(revision(data), old), 1, data)
	}
}

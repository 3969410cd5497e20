package fakedoor

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

func TestSetPrivateChecksNameAndType(t *testing.T) {
	client := &fake.Clientset{}
	var tracker clienttesting.ObjectTracker = &storeTracker{}
	require.NoError(t, setPrivate(client, "tracker", tracker))
	require.Same(t, tracker, client.Tracker())
	require.ErrorContains(t, setPrivate(client, "renamed", tracker), `no field "renamed"`)
	require.ErrorContains(t, setPrivate(client, "tracker", 3), "not supported")
}

// The door unlocks the fake's mutex, which is fatal unless it is held.
func TestReactorsRunUnderTheFakesMutex(t *testing.T) {
	client := &clienttesting.Fake{}
	client.AddReactor("*", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		require.False(t, client.TryLock())
		return true, nil, errors.ErrUnsupported
	})
	_, err := client.Invokes(clienttesting.ActionImpl{}, nil)
	require.ErrorIs(t, err, errors.ErrUnsupported)
}

package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

const defaultAccountUser = "system:serviceaccount:default:default"

func reviewSelf(t *testing.T, client kubernetes.Interface) (authenticationv1.UserInfo, error) {
	review, err := client.AuthenticationV1().SelfSubjectReviews().Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return authenticationv1.UserInfo{}, err
	}
	return review.Status.UserInfo, nil
}

// bearerOf returns the name under which a token acts, or "401".
func bearerOf(t *testing.T, config *rest.Config, token string) string {
	t.Helper()
	config.BearerToken = token
	info, err := reviewSelf(t, kubernetes.NewForConfigOrDie(config))
	if apierrors.IsUnauthorized(err) {
		return "401"
	}
	require.NoError(t, err)
	return info.Username
}

func hourToken(t *testing.T, c *sim.Cluster) string {
	t.Helper()
	request, err := c.Client().CoreV1().ServiceAccounts("default").CreateToken(t.Context(), "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(t, err)
	return request.Status.Token
}

func TestClientsActAsAnAccount(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		var users []string
		require.NoError(t, c.Admit(reactors.Validating("who", func(r *reactors.Request[*corev1.Secret]) error {
			users = append(users, r.Actor)
			return nil
		})))
		fake, err := c.ClientAs("default", "default")
		require.NoError(t, err)
		config, err := c.RESTConfigAs("default", "default")
		require.NoError(t, err)
		bearing := c.RESTConfig()
		bearing.BearerToken = hourToken(t, c)
		for _, client := range []kubernetes.Interface{fake, kubernetes.NewForConfigOrDie(config), kubernetes.NewForConfigOrDie(bearing)} {
			_, err = client.CoreV1().Secrets("default").Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{GenerateName: "s-"}}, metav1.CreateOptions{})
			require.NoError(t, err)
			info, err := reviewSelf(t, client)
			require.NoError(t, err)
			require.Equal(t, defaultAccountUser, info.Username)
			require.Contains(t, info.Groups, "system:serviceaccounts:default")
			require.EqualValues(t, sim.Get[*corev1.ServiceAccount](c, "default").UID, info.UID)
		}
		require.Equal(t, []string{defaultAccountUser, defaultAccountUser, defaultAccountUser}, users)

		_, err = c.ClientAs("default", "absent")
		require.ErrorContains(t, err, `there is no service account "absent" in the namespace "default"`)
		_, err = c.RESTConfigAs("absent", "default")
		require.ErrorContains(t, err, "there is no service account")
	})
}

func TestATokenExpires(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		token := hourToken(t, c)
		require.NoError(t, c.Advance(time.Hour+30*time.Second))
		require.Equal(t, defaultAccountUser, bearerOf(t, c.RESTConfig(), token), "a real server allows for a minute of clock skew")
		require.NoError(t, c.Advance(30*time.Second))
		require.Equal(t, "401", bearerOf(t, c.RESTConfig(), token))
	})
}

func TestAServedClusterTakesOnlyItsOwnTokens(t *testing.T) {
	var served, twin *sim.Cluster
	for _, c := range []**sim.Cluster{&served, &twin} {
		var err error
		*c, err = sim.New(sim.WithSeed(7))
		require.NoError(t, err)
		t.Cleanup((*c).Close)
	}
	early := hourToken(t, served)
	require.Equal(t, hourToken(t, twin), early)
	server, err := served.Serve(0)
	require.NoError(t, err)

	require.Equal(t, "401", bearerOf(t, server.RESTConfig(), early), "anybody who knows the seed could make it")
	require.Equal(t, defaultAccountUser, bearerOf(t, server.RESTConfig(), hourToken(t, served)))
	require.Equal(t, "401", bearerOf(t, server.RESTConfig(), hourToken(t, twin)))
	require.Equal(t, "401", bearerOf(t, server.RESTConfig(), ""))
}

func TestFixturesKeepTheirCredentials(t *testing.T) {
	meta := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "default", Name: name, Annotations: map[string]string{corev1.ServiceAccountNameKey: name}}
	}
	rootCA := &corev1.ConfigMap{ObjectMeta: meta("kube-root-ca.crt"), Data: map[string]string{"ca.crt": "mine"}}
	owned := &corev1.Secret{ObjectMeta: meta("robot"), Type: corev1.SecretTypeServiceAccountToken, Data: map[string][]byte{"token": []byte("mine")}}
	orphan := &corev1.Secret{ObjectMeta: meta("absent"), Type: corev1.SecretTypeServiceAccountToken}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Advance(time.Hour))
		require.Equal(t, rootCA.Data, sim.Get[*corev1.ConfigMap](c, rootCA.Name).Data)
		require.Equal(t, owned.Data, sim.Get[*corev1.Secret](c, "robot").Data)
		require.Empty(t, sim.Get[*corev1.Service](c, "kubernetes").Spec)

		require.NoError(t, c.Client().CoreV1().ServiceAccounts("default").Delete(t.Context(), "robot", metav1.DeleteOptions{}))
		require.NoError(t, c.Settle())
		require.Nil(t, sim.Get[*corev1.Secret](c, "robot"))
		require.NotNil(t, sim.Get[*corev1.Secret](c, "absent"))
	}, sim.WithObjects(rootCA, owned, orphan, &corev1.ServiceAccount{ObjectMeta: meta("robot")}, &corev1.Service{ObjectMeta: meta("kubernetes")}))
}

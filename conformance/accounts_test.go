package conformance

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

var accountScenarios = []scenario{
	{"account-root-ca", accountRootCA},
	{"account-token-secret", accountTokenSecret},
	{"account-token-secret-edits", accountTokenSecretEdits},
	{"account-token-secret-orphans", accountTokenSecretOrphans},
	{"account-token-secret-references", accountTokenSecretReferences},
	{"account-token-secret-review", accountTokenSecretReview},
	{"http-account-bearer", accountBearer},
}

const rootCAName = "kube-root-ca.crt"

func (s *session) robots() typedcorev1.ServiceAccountInterface {
	return s.client.CoreV1().ServiceAccounts(s.ns)
}

func (s *session) tokenSecrets() typedcorev1.SecretInterface { return s.client.CoreV1().Secrets(s.ns) }

func (s *session) addRobot(name string) *corev1.ServiceAccount {
	return must(s.robots().Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: named(name)}, createOpts))
}

// askForToken creates a token Secret. uid may be empty.
func (s *session) askForToken(name, account string, uid types.UID) {
	secret := &corev1.Secret{ObjectMeta: named(name), Type: corev1.SecretTypeServiceAccountToken}
	if secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: account}; uid != "" {
		secret.Annotations[corev1.ServiceAccountUIDKey] = string(uid)
	}
	must(s.tokenSecrets().Create(s.ctx, secret, createOpts))
}

func (s *session) awaitToken(name string) (secret *corev1.Secret) {
	s.await("a token", func() bool {
		secret = must(s.tokenSecrets().Get(s.ctx, name, getOpts))
		return len(secret.Data[corev1.ServiceAccountTokenKey]) > 0
	})
	return secret
}

func (s *session) awaitRootCA() (published *corev1.ConfigMap) {
	s.await("the root CA", func() bool {
		var err error
		published, err = s.configMaps().Get(s.ctx, rootCAName, getOpts)
		return err == nil
	})
	return published
}

func accountRootCA(s *session) {
	first := s.awaitRootCA()
	show(s, "published", first.ObjectMeta)
	block, _ := pem.Decode([]byte(first.Data["ca.crt"]))
	s.answer("it parses", errOf(x509.ParseCertificate(block.Bytes)))
	for _, patch := range []string{
		`{"data":{"ca.crt":"mine","more":"x"}}`,
		`{"metadata":{"annotations":{"kubernetes.io/description":"mine","mine":"x"},"labels":{"mine":"x"}}}`,
		`{"metadata":{"annotations":{"kubernetes.io/description":null}}}`,
	} {
		must(s.configMaps().Patch(s.ctx, rootCAName, types.MergePatchType, []byte(patch), patchOpts))
		s.settle()
		now := s.awaitRootCA()
		s.notef("%s: the same data %t, %v %v", patch, maps.Equal(now.Data, first.Data), now.Labels, now.Annotations)
	}
	check(s.configMaps().Delete(s.ctx, rootCAName, deleteOpts))
	s.notef("replaced: %t", s.awaitRootCA().UID != first.UID)
}

func accountTokenSecret(s *session) {
	account := s.addRobot("robot")
	s.askForToken("t", "robot", "")
	secret := s.awaitToken("t")
	show(s, "filled", secret.ObjectMeta)
	s.notef("keys %v, namespace %s, the account's UID %t, the root CA %t", slices.Sorted(maps.Keys(secret.Data)), secret.Data["namespace"],
		secret.Annotations[corev1.ServiceAccountUIDKey] == string(account.UID), string(secret.Data["ca.crt"]) == s.awaitRootCA().Data["ca.crt"])
	s.notef("claims %s", must(base64.RawURLEncoding.DecodeString(strings.Split(string(secret.Data["token"]), ".")[1])))
	show(s, "the account", must(s.robots().Get(s.ctx, "robot", getOpts)))
}

func accountTokenSecretEdits(s *session) {
	s.askForToken("t", "default", "")
	first := s.awaitToken("t")
	for _, patch := range []string{
		`{"data":null}`,
		`{"stringData":{"token":"mine","namespace":"mine","ca.crt":"mine","more":"mine"}}`,
		`{"metadata":{"annotations":{"kubernetes.io/service-account.uid":null}}}`,
	} {
		must(s.tokenSecrets().Patch(s.ctx, "t", types.MergePatchType, []byte(patch), patchOpts))
		s.settle()
		secret := s.awaitToken("t")
		s.notef("%s: %v", patch, secret.Annotations)
		for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
			s.notef("  %s: mine %t, as long as at first %t", key, string(secret.Data[key]) == "mine", len(secret.Data[key]) == len(first.Data[key]))
		}
	}
}

func (s *session) noteSecretNames(label string) {
	s.settle()
	s.notef("%s: %v", label, sortedTexts(must(s.tokenSecrets().List(s.ctx, listOpts)).Items, func(secret corev1.Secret) string { return secret.Name }))
}

func accountTokenSecretOrphans(s *session) {
	s.askForToken("right-uid", "robot", s.addRobot("robot").UID)
	s.askForToken("no-uid", "robot", "")
	s.askForToken("wrong-uid", "robot", otherUID)
	s.askForToken("no-account", "absent", "")
	s.askForToken("another", "default", "")
	opaque := metav1.ObjectMeta{Name: "opaque", Annotations: map[string]string{corev1.ServiceAccountNameKey: "robot"}}
	must(s.tokenSecrets().Create(s.ctx, &corev1.Secret{ObjectMeta: opaque}, createOpts))
	s.noteSecretNames("created")
	check(s.robots().Delete(s.ctx, "robot", deleteOpts))
	s.noteSecretNames("the account deleted")
}

func accountTokenSecretReferences(s *session) {
	account := &corev1.ServiceAccount{ObjectMeta: named("robot"), Secrets: []corev1.ObjectReference{{Name: "t"}, {Name: "opaque"}, {Name: "absent"}}}
	must(s.robots().Create(s.ctx, account, createOpts))
	s.addSecrets("opaque")
	s.askForToken("t", "robot", "")
	s.awaitToken("t")
	check(s.tokenSecrets().DeleteCollection(s.ctx, deleteOpts, listOpts))
	s.noteSecretNames("deleted")
	show(s, "the account lists", must(s.robots().Get(s.ctx, "robot", getOpts)).Secrets)
}

// accountTokenSecretReview uses each token once, as a real server remembers its answer for ten seconds.
func accountTokenSecretReview(s *session) {
	review := func(label string, secret *corev1.Secret, audiences ...string) {
		spec := authenticationv1.TokenReviewSpec{Token: string(secret.Data["token"]), Audiences: audiences}
		show(s, label, must(s.client.AuthenticationV1().TokenReviews().Create(s.ctx, &authenticationv1.TokenReview{Spec: spec}, createOpts)).Status)
	}
	secrets := map[string]*corev1.Secret{}
	for _, name := range []string{"good", "audience", "deleted", "changed"} {
		s.askForToken(name, "default", "")
		secrets[name] = s.awaitToken(name)
	}
	check(s.tokenSecrets().Delete(s.ctx, "deleted", deleteOpts))
	must(s.tokenSecrets().Patch(s.ctx, "changed", types.MergePatchType, []byte(`{"stringData":{"token":"mine"}}`), patchOpts))
	s.settle()
	review("good", secrets["good"])
	s.notef("  labels %v", slices.Sorted(maps.Keys(s.awaitToken("good").Labels)))
	review("for another audience", secrets["audience"], "a")
	review("its Secret deleted", secrets["deleted"])
	review("its Secret changed", secrets["changed"])
}

func accountBearer(s *session) {
	whoAmI := func(label, authorization string) {
		req := must(http.NewRequestWithContext(s.ctx, http.MethodPost, s.host+"/apis/authentication.k8s.io/v1/selfsubjectreviews", strings.NewReader(`{}`)))
		req.Header = http.Header{"Authorization": {authorization}, "Content-Type": {"application/json"}}
		resp := must(s.http.Do(req))
		body := must(io.ReadAll(resp.Body))
		check(resp.Body.Close())
		if resp.StatusCode != http.StatusCreated {
			s.notef("%s: %d %s", label, resp.StatusCode, bytes.TrimSpace(body))
			return
		}
		var review authenticationv1.SelfSubjectReview
		check(json.Unmarshal(body, &review))
		show(s, label, review.Status)
	}
	request := func(account string, spec authenticationv1.TokenRequestSpec) string {
		return must(s.robots().CreateToken(s.ctx, account, &authenticationv1.TokenRequest{Spec: spec}, createOpts)).Status.Token
	}
	toPod := func(name, node string) string {
		must(s.pods().Create(s.ctx, newPod(name, "web", node), createOpts))
		return request("default", authenticationv1.TokenRequestSpec{BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: name}})
	}
	s.addRobot("robot")
	s.addRobot("reborn")
	s.askForToken("t", "default", "")
	var plain authenticationv1.TokenRequestSpec
	orphaned, outlived, podless := request("robot", plain), request("reborn", plain), toPod("gone", "")
	whoAmI("requested", "Bearer "+request("default", plain))
	whoAmI("in lower case", "bearer "+request("default", plain))
	whoAmI("of a Secret", "Bearer "+string(s.awaitToken("t").Data["token"]))
	whoAmI("bound to a pod", "Bearer "+toPod("p", s.addNode("a", "8")))
	whoAmI("nonsense", "Bearer nonsense")
	whoAmI("cut short", "Bearer "+request("default", plain)[1:])
	whoAmI("for another audience", "Bearer "+request("default", authenticationv1.TokenRequestSpec{Audiences: []string{"a"}}))
	check(s.robots().Delete(s.ctx, "robot", deleteOpts))
	check(s.robots().Delete(s.ctx, "reborn", deleteOpts))
	s.addRobot("reborn")
	s.deletePodsAtOnce(s.ns)
	s.settle()
	whoAmI("its account deleted", "Bearer "+orphaned)
	whoAmI("its account made again", "Bearer "+outlived)
	whoAmI("its pod deleted", "Bearer "+podless)
}

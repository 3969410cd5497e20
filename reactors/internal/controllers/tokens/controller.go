// Package tokens is the controller that fills in the Secrets that ask for a service account's token.
package tokens

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
	"github.com/fakecluster/fakecluster/reactors/internal/authority"
)

const actor = "tokens-controller"

type controller struct {
	server   *apiserver.Server
	client   engine.Client
	secrets  store.View[*corev1.Secret]
	accounts store.View[*corev1.ServiceAccount]
	queue    *loop.Queue[task]
	byOwner  map[store.Key]sets.Set[string] // the names of each account's token Secrets
}

// A task is about a Secret that names an account, or once did.
type task struct {
	account store.Key
	secret  string
	// orphaned is true if the account was deleted. That it is missing is no reason to delete a fixture.
	orphaned bool
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		server: apiserver.Of(e), client: e.Client(actor), byOwner: map[store.Key]sets.Set[string]{},
		secrets: store.ViewOf[*corev1.Secret](e.Store), accounts: store.ViewOf[*corev1.ServiceAccount](e.Store),
	}
	c.queue = loop.NewRetryQueue(e.Loop, actor, delay, c.sync)
	c.secrets.OnChange(c.secretChanged)
	c.accounts.Subscribe(func(change store.Change) {
		if key := store.KeyOf(change.Object()); c.byOwner[key] != nil && (change.Old == nil || change.New == nil) {
			for _, secret := range sets.List(c.byOwner[key]) {
				c.queue.Add(task{key, secret, change.New == nil})
			}
		}
	})
}

func accountOf(secret *corev1.Secret) (store.Key, bool) {
	if secret == nil || secret.Type != corev1.SecretTypeServiceAccountToken {
		return store.Key{}, false
	}
	return store.Key{Namespace: secret.Namespace, Name: secret.Annotations[corev1.ServiceAccountNameKey]}, true
}

func (c *controller) secretChanged(old, secret *corev1.Secret, _ *store.Entry) {
	if account, ok := accountOf(old); ok {
		if c.byOwner[account].Delete(old.Name).Len() == 0 {
			delete(c.byOwner, account)
		}
		c.queue.Add(task{account: account, secret: old.Name})
	}
	if account, ok := accountOf(secret); ok {
		if c.byOwner[account] == nil {
			c.byOwner[account] = sets.Set[string]{}
		}
		c.byOwner[account].Insert(secret.Name)
		c.queue.Add(task{account: account, secret: secret.Name})
	}
}

func (c *controller) sync(t task) error {
	account, entry := c.accounts.Get(t.account), c.secrets.Entry(store.Key{Namespace: t.account.Namespace, Name: t.secret})
	if entry == nil {
		return c.unlist(account, t.secret)
	}
	secret := entry.Object.(*corev1.Secret)
	if named, ok := accountOf(secret); !ok || named != t.account {
		return nil
	}
	switch uid := secret.Annotations[corev1.ServiceAccountUIDKey]; {
	case account != nil && (uid == "" || uid == string(account.UID)):
		return c.fill(secret, account, entry.Fixture)
	case entry.Fixture && (account != nil || !t.orphaned), secret.DeletionTimestamp != nil:
		return nil
	}
	return c.client.Delete(secret, metav1.DeleteOptions{})
}

// fill adds what the Secret lacks, and puts back the certificate. A fixture that has a token is complete as it is.
func (c *controller) fill(secret *corev1.Secret, account *corev1.ServiceAccount, fixture bool) error {
	hasToken, hasNamespace := len(secret.Data[corev1.ServiceAccountTokenKey]) > 0, len(secret.Data[corev1.ServiceAccountNamespaceKey]) > 0
	if hasToken && (fixture || hasNamespace && string(secret.Data[corev1.ServiceAccountRootCAKey]) == authority.Certificate) {
		return nil
	}
	if secret = secret.DeepCopy(); secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	if !hasToken {
		secret.Data[corev1.ServiceAccountTokenKey] = []byte(c.server.SecretToken(account, secret.Name))
	}
	if !hasNamespace {
		secret.Data[corev1.ServiceAccountNamespaceKey] = []byte(secret.Namespace)
	}
	secret.Data[corev1.ServiceAccountRootCAKey] = []byte(authority.Certificate)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, corev1.ServiceAccountUIDKey, string(account.UID))
	return c.client.Update(secret)
}

// unlist takes a Secret that has gone off its account's list.
func (c *controller) unlist(account *corev1.ServiceAccount, secret string) error {
	names := func(ref corev1.ObjectReference) bool { return ref.Name == secret }
	if account == nil || !slices.ContainsFunc(account.Secrets, names) {
		return nil
	}
	account = account.DeepCopy()
	account.Secrets = slices.DeleteFunc(account.Secrets, names)
	return c.client.Update(account)
}

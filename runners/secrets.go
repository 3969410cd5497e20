package runners

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/runners/internal/arguments"
)

// CreateSecret creates a Secret, once, in the default namespace unless it names one. It outlasts transient errors and lost replies.
func CreateSecret(ctx context.Context, c kubernetes.Interface, secret *corev1.Secret, opts ...Option) (*corev1.Secret, error) {
	return createData(ctx, c, "secret", secret.DeepCopy(), secretsIn, opts)
}

// CreateConfigMap is [CreateSecret] for a ConfigMap.
func CreateConfigMap(ctx context.Context, c kubernetes.Interface, configMap *corev1.ConfigMap, opts ...Option) (*corev1.ConfigMap, error) {
	return createData(ctx, c, "configmap", configMap.DeepCopy(), configMapsIn, opts)
}

// DeleteSecret deletes a Secret, if there is one, and waits until it is gone.
func DeleteSecret(ctx context.Context, c kubernetes.Interface, namespace, name string, opts ...Option) error {
	return during(deleteData(ctx, c, orDefault(namespace), name, secretsIn, opts), "delete secret %s/%s", orDefault(namespace), name)
}

// DeleteConfigMap is [DeleteSecret] for a ConfigMap.
func DeleteConfigMap(ctx context.Context, c kubernetes.Interface, namespace, name string, opts ...Option) error {
	return during(deleteData(ctx, c, orDefault(namespace), name, configMapsIn, opts), "delete configmap %s/%s", orDefault(namespace), name)
}

type dataClient func(c kubernetes.Interface, namespace string) kindClient

func secretsIn(c kubernetes.Interface, namespace string) kindClient {
	return untyped(c.CoreV1().Secrets(namespace))
}

func configMapsIn(c kubernetes.Interface, namespace string) kindClient {
	return untyped(c.CoreV1().ConfigMaps(namespace))
}

func createData[T metav1.Object](ctx context.Context, c kubernetes.Interface, noun string, obj T, api dataClient, opts []Option) (none T, err error) {
	if arguments.IsNil(obj) {
		return none, errors.New("runners: the " + noun + " must not be nil")
	}
	o, err := newOperation(ctx, c, noun, obj.GetNamespace(), nameOrPattern(obj), opts)
	if err != nil {
		return none, err
	}
	o.deadline.State = nil // there are no pods to tell of
	created, err := o.createNew(ctx, api(c, o.namespace), obj)
	if err != nil {
		return none, during(err, "create %s %s/%s", noun, o.namespace, obj.GetName())
	}
	return created.(T), nil
}

func deleteData(ctx context.Context, c kubernetes.Interface, namespace, name string, api dataClient, opts []Option) error {
	config, err := configFor(c, opts, namespace, name)
	if err != nil {
		return err
	}
	return deleteNamed(ctx, config, api(c, namespace), name, nil)
}

package runners

import (
	"cmp"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/runners/internal/arguments"
)

var errNoContext = errors.New("runners: the context must not be nil")

// configFor checks what a call was given. A client refuses some malformed names with errors that look transient.
func configFor(c kubernetes.Interface, opts []Option, namespace string, names ...string) (*config, error) {
	if arguments.IsNil(c) {
		return nil, errors.New("runners: the client must not be nil")
	}
	if err := validateNames(namespace, names...); err != nil {
		return nil, err
	}
	return newConfig(opts)
}

func validateNames(namespace string, names ...string) error {
	for _, name := range names {
		if name == "" {
			return errors.New("runners: the name must not be empty")
		}
		if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
			return fmt.Errorf("runners: the name %q: %s", name, problems[0])
		}
	}
	if problems := validation.IsDNS1123Label(orDefault(namespace)); len(problems) > 0 {
		return fmt.Errorf("runners: the namespace %q: %s", namespace, problems[0])
	}
	return nil
}

func orDefault(namespace string) string { return cmp.Or(namespace, metav1.NamespaceDefault) }

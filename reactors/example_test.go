package reactors_test

import (
	"errors"
	"fmt"
	"log"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func ExampleValidating() {
	c, err := sim.New()
	check(err)
	defer c.Close()
	err = c.Admit(reactors.Validating("no-latest", func(r *reactors.Request[*corev1.Pod]) error {
		if r.Operation == admissionv1.Create && strings.HasSuffix(r.Object.Spec.Containers[0].Image, ":latest") {
			return errors.New("pin the image")
		}
		return nil
	}))
	check(err)

	fmt.Println(c.Add(sim.Pod("web", sim.Image("nginx:latest"))))
	// Output: Pod default/web: admission webhook "no-latest" denied the request: pin the image
}

func ExampleMutating() {
	c, err := sim.New(sim.WithNodes(1))
	check(err)
	defer c.Close()
	check(c.Admit(reactors.Mutating("proxy", func(r *reactors.Request[*corev1.Pod]) error {
		if r.Operation == admissionv1.Create {
			r.Object.Spec.Containers = append(r.Object.Spec.Containers, corev1.Container{Name: "proxy", Image: "proxy:1"})
		}
		return nil
	})))

	check(c.Add(sim.Deployment("web", 2)))
	check(c.Settle())

	fmt.Println(len(c.Pods(sim.Ready, sim.Image("proxy:1"))), "pods have a proxy")
	// Output: 2 pods have a proxy
}

// This controller keeps a ConfigMap beside each Service.
func ExampleController() {
	c, err := sim.New()
	check(err)
	defer c.Close()
	reconcile := func(c reactors.Client, key types.NamespacedName) error {
		service := reactors.Get[*corev1.Service](c.Handle, key.String())
		if service == nil || reactors.Get[*corev1.ConfigMap](c.Handle, key.String()) != nil {
			return nil
		}
		owner := metav1.NewControllerRef(service, corev1.SchemeGroupVersion.WithKind("Service"))
		_, err := reactors.Create(c, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, OwnerReferences: []metav1.OwnerReference{*owner}},
			Data:       map[string]string{"address": service.Spec.ClusterIP},
		})
		return err
	}
	err = c.AddController("addresses", reactors.ControllerFunc(reconcile),
		reactors.For[*corev1.Service](), reactors.OwnedBy[*corev1.Service, *corev1.ConfigMap]())
	check(err)

	check(c.Settle())

	fmt.Println(sim.Get[*corev1.ConfigMap](c, "kubernetes").Data["address"])
	// Output: 10.96.0.1
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

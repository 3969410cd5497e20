package crdvalidation_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/fakecluster/fakecluster/sim"
	"github.com/fakecluster/fakecluster/sim/crdvalidation"
)

func ExampleUpstream() {
	c, err := sim.New(sim.WithCRDValidation(crdvalidation.Upstream()))
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	err = c.Load(strings.NewReader(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: quorums.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Quorum, plural: quorums}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer, x-kubernetes-validations: [{rule: self % 2 == 1, message: must be odd}]}
---
{apiVersion: example.com/v1, kind: Quorum, metadata: {name: zk}, size: 4}
`))

	fmt.Println(strings.HasSuffix(err.Error(), "must be odd"))
	// Output: true
}

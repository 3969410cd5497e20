package sim_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/fakecluster/fakecluster/sim"
)

func ExampleManifests() {
	var m sim.Manifests
	if err := m.Read("app.yaml", strings.NewReader(`
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  containers:
  - {name: web, image: "web:1", envFrom: [{secretRef: {name: login}}]}
`)); err != nil {
		log.Fatal(err)
	}
	nodes := 3
	if m.HasNodes() {
		nodes = 0
	}
	c, err := sim.New(sim.WithNodes(nodes))
	if err == nil {
		defer c.Close()
		err = c.LoadManifests(&m, sim.AssumeMissing(true))
	}
	if err == nil {
		err = c.Settle()
	}
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(len(c.Pods(sim.Ready)), "Ready")
	fmt.Println(c.Warnings()[0])
	// Output:
	// 1 Ready
	// these are missing, and assumed to exist: Namespace shop; Secret shop/login
}

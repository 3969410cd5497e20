// Package operator shows an ordinary controller-runtime operator under test in
// a simulated cluster. It is laid out as kubebuilder would, and only its tests
// know of the simulator:
//
//   - operator_test.go runs whole managers in virtual time, beside the cluster's
//     own controllers and kubelets.
//   - internal/controller has a Ginkgo suite written for envtest, in which only
//     the set-up has changed.
package operator

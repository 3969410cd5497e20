// Package openshift adds three things modelled on OpenShift to a simulated cluster: an unidler and a build
// controller on the cluster's event loop, and an admission rule for privileged pods. It is all in the tests.
package openshift

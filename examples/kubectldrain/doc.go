// Package kubectldrain shows kubectl's own drain package and a shared informer,
// both unmodified, running against a simulated cluster. It is all in the tests.
package kubectldrain

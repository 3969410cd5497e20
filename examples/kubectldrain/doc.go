// Package kubectldrain shows kubectl's own drain package and a shared informer,
// both unmodified, running against a simulated cluster.
package kubectldrain

// Package limits holds the tests of what a cluster does at its limits: long churn, huge
// counts and malformed calls. It exports nothing.
package limits

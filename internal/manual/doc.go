// Package manual runs the code that the README and docs/ show, and checks that their links and names lead somewhere.
package manual

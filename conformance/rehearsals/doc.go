// Package rehearsals checks that a drain rehearsed on a snapshot ends as kubectl's
// drain of the real cluster did. It exports nothing.
package rehearsals

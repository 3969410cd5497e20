package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"testing"
)

// hostKey is the context key of the *testing.T that a test of this command lends it.
type hostKey struct{}

// withT runs f with a *testing.T, which only package testing can make, and without which there is no synctest bubble.
//
// Outside a test it starts testing.Main, and so can be called once. Main prints a verdict and exits
// when its tests have ended, so its one test hands the result back and never does.
func withT(ctx context.Context, f func(*testing.T)) error {
	if t, ok := ctx.Value(hostKey{}).(*testing.T); ok {
		f(t)
		return nil
	}
	testing.Init()
	if err := flag.CommandLine.Parse(nil); err != nil { // or Main would parse this command's arguments
		return err
	}
	done := make(chan error, 1)
	test := func(t *testing.T) {
		err := errors.New("the scenario cannot run")
		defer func() { // also after t.Fatal
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the replay panicked: %v", cause)
			}
			done <- err
			select {}
		}()
		f(t)
		err = nil
	}
	go testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "replay", F: test}}, nil, nil)
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

// A progress is one line on a terminal that says what is being done, once that takes long.
type progress struct {
	mu    sync.Mutex
	doing string
	stop  func() // erases the line; it may be called again
}

func startProgress(cmd *cobra.Command) *progress {
	p, out := &progress{doing: "loading", stop: func() {}}, cmd.ErrOrStderr()
	if isTerminal(out) && !readsKeyboard(cmd) {
		quit, done := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(done)
			p.draw(out, quit, cmd.Context().Done())
		}()
		p.stop = sync.OnceFunc(func() {
			close(quit)
			<-done
		})
	}
	return p
}

// readsKeyboard reports whether the input is typed or pasted, which a progress line would erase.
func readsKeyboard(cmd *cobra.Command) bool {
	files, _ := cmd.Flags().GetStringArray("filename") // none without the flag
	return slices.Contains(slices.Concat(files, cmd.Flags().Args()), "-") && isTerminal(os.Stdin)
}

func (p *progress) set(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doing = fmt.Sprintf(format, args...)
}

func (p *progress) draw(out io.Writer, quit, interrupted <-chan struct{}) {
	const erase = "\r\x1b[K"
	start, ticker := time.Now(), time.NewTicker(500*time.Millisecond)
	defer ticker.Stop()
	for last := ""; ; last = erase {
		select {
		case <-ticker.C:
			p.mu.Lock()
			_, _ = fmt.Fprintf(out, "%s%s (%s)", erase, p.doing, time.Since(start).Round(time.Second))
			p.mu.Unlock()
			continue
		case <-quit:
		case <-interrupted:
		}
		_, _ = io.WriteString(out, last)
		return
	}
}

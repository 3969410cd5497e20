package conformance

import (
	"slices"
	"strings"
	"sync"
)

// A warningLog is a rest.WarningHandler. It leaves out what the simulator says of itself.
type warningLog struct {
	mu    sync.Mutex
	texts []string
}

func (l *warningLog) HandleWarningHeader(_ int, _, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !strings.HasPrefix(text, "fakecluster: ") {
		l.texts = append(l.texts, text)
	}
}

func (l *warningLog) take() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	texts := slices.Compact(slices.Sorted(slices.Values(l.texts)))
	l.texts = nil
	return texts
}

package bubble

import (
	"fmt"
	"iter"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// A goroutine is what a stack dump says of one.
type goroutine struct {
	id, state, bubble string
	frames            []frame // innermost first
	creator           frame
}

type frame struct{ function, place string }

var header = regexp.MustCompile(`^goroutine (\d+) [^\[]*\[([^,\]]+)(?:.*synctest bubble (\d+))?`)

// current returns the calling goroutine, which must be in a bubble.
func current() goroutine {
	buf := make([]byte, 256)
	return parse(string(buf[:runtime.Stack(buf, false)]))
}

// GoroutineID tells the calling goroutine from others, in a bubble or not.
func GoroutineID() string {
	buf := make([]byte, 32)
	id, _, _ := strings.Cut(string(buf[:runtime.Stack(buf, false)]), " [")
	return id
}

// dumps returns the stack of each goroutine. It stops the world.
func dumps() iter.Seq[string] {
	buf := make([]byte, 1<<20)
	n := runtime.Stack(buf, true)
	for ; n == len(buf); n = runtime.Stack(buf, true) {
		buf = make([]byte, 2*len(buf))
	}
	return strings.SplitSeq(string(buf[:n]), "\n\n")
}

// An Activity is what a goroutine is doing.
type Activity int

// The activities.
const (
	Unknown Activity = iota
	Working
	Sleeping // or in a system call: it needs no other goroutine to go on
	Waiting
)

// Find returns the activity and the stack of the goroutine, in a bubble or not, whose stack shows the text.
func Find(text string) (Activity, string) {
	for dump := range dumps() {
		if !strings.Contains(dump, text) {
			continue
		}
		switch g := parse(dump); {
		case !g.blocked():
			return Working, dump
		case strings.HasPrefix(g.state, "sleep") || strings.HasPrefix(g.state, "syscall"):
			return Sleeping, dump
		}
		return Waiting, dump
	}
	return Unknown, ""
}

// goroutinesOf returns the goroutines of a bubble, apart from those of synctest itself.
func goroutinesOf(bubble string) []goroutine {
	var found []goroutine
	for dump := range dumps() {
		if g := parse(dump); g.bubble == bubble && !strings.HasPrefix(g.state, "synctest.Run") {
			found = append(found, g)
		}
	}
	return found
}

func parse(dump string) (g goroutine) {
	lines := strings.Split(dump, "\n")
	match := header.FindStringSubmatch(lines[0])
	if match == nil {
		return g
	}
	g.id, g.state, g.bubble = match[1], match[2], match[3]
	for i := 1; i+1 < len(lines); i++ {
		if !strings.HasPrefix(lines[i+1], "\t") {
			continue
		}
		place, _, _ := strings.Cut(strings.TrimSpace(lines[i+1]), " +0x")
		if creator, ok := strings.CutPrefix(lines[i], "created by "); ok {
			creator, _, _ = strings.Cut(creator, " in goroutine")
			g.creator = frame{creator, place}
		} else if open := strings.LastIndex(lines[i], "("); open > 0 {
			g.frames = append(g.frames, frame{lines[i][:open], place})
		}
	}
	return g
}

func (g goroutine) durable() bool { return strings.Contains(g.state, "(durable)") }

// blocked reports whether g waits for something, as opposed to working, or
// helping the garbage collector.
func (g goroutine) blocked() bool {
	return slices.ContainsFunc([]string{"chan ", "select", "IO wait", "sync.", "semacquire", "syscall", "sleep"},
		func(prefix string) bool { return strings.HasPrefix(g.state, prefix) })
}

// ownFrames returns the frames outside the runtime, the test framework and this package.
func (g goroutine) ownFrames() []frame {
	return slices.DeleteFunc(slices.Clone(g.frames), func(f frame) bool {
		return !strings.Contains(f.place, "_test.go:") && isPlumbing(f.function)
	})
}

func isPlumbing(function string) bool {
	return strings.Contains(function, "/fakecluster/internal/bubble.") || strings.Contains(function, "/fakecluster/sim.Test") ||
		strings.Contains(function, "/fakecluster/props.") || strings.Contains(function, "/fakecluster/sim.(*Cluster).Launch") ||
		slices.ContainsFunc([]string{"runtime.", "internal/", "testing.", "testing/", "sync.", "time."},
			func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}

// describe lists where the goroutines wait and who started them. Those alike share a line.
func describe(goroutines []goroutine) string {
	const shown = 10
	var texts []string
	counts := map[string]int{}
	for _, g := range goroutines {
		frames := g.ownFrames()
		if len(frames) == 0 && isPlumbing(g.creator.function) {
			continue
		}
		text := "[" + g.state + "]"
		for i, f := range frames {
			if i == 0 || i == len(frames)-1 || strings.Contains(f.place, "_test.go:") {
				text += fmt.Sprintf("\n      in %s (%s)", f.function, f.place)
			}
		}
		if !isPlumbing(g.creator.function) || strings.Contains(g.creator.place, "_test.go:") {
			text += fmt.Sprintf("\n      started by %s (%s)", g.creator.function, g.creator.place)
		}
		if counts[text]++; counts[text] == 1 {
			texts = append(texts, text)
		}
	}
	var out strings.Builder
	for _, text := range texts[:min(shown, len(texts))] {
		fmt.Fprintf(&out, "\n  %d × %s", counts[text], text)
	}
	if len(texts) > shown {
		fmt.Fprintf(&out, "\n  and %d more", len(texts)-shown)
	}
	return out.String()
}

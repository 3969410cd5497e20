package main

import (
	"fmt"
	"strings"

	"github.com/fakecluster/fakecluster/sim"
)

// describeWarnings gives each message once, with the objects that it is about.
func describeWarnings(warnings []sim.Warning) string {
	var messages []string
	objects := map[string][]string{}
	for _, w := range warnings {
		message := sim.Warning{Field: w.Field, Message: forOperators(w.Message)}.String()
		if objects[message] == nil {
			messages = append(messages, message)
		}
		objects[message] = append(objects[message], w.Object)
	}
	var out strings.Builder
	for _, message := range messages {
		fmt.Fprintln(&out, "warning:", printable(sim.Warning{Object: someOf(objects[message], 2), Message: message}.String()))
	}
	return out.String()
}

func someOf(names []string, shown int) string {
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

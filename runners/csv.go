package runners

import (
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
)

// A progressCSV may be shared by runners on several goroutines.
type progressCSV struct {
	mu      sync.Mutex
	out     *csv.Writer
	started bool
}

func (p *progressCSV) write(now time.Time, subject string, s StartupStatus) error {
	header := []string{"time", "workload"}
	row := []string{now.UTC().Format("2006-01-02T15:04:05.000Z"), textCell(subject)}
	for _, column := range []struct {
		name  string
		count int
	}{
		{"expected", s.Expected}, {"created", s.Created}, {"ready", s.Ready}, {"running_not_ready", s.RunningNotReady},
		{"waiting", s.Waiting}, {"pending", s.Pending}, {"inactive", s.Inactive}, {"terminating", s.Terminating},
		{"unknown", s.Unknown}, {"restarts", s.Restarts},
	} {
		header, row = append(header, column.name), append(row, strconv.Itoa(column.count))
	}
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(s.Reasons)) {
		reasons = append(reasons, fmt.Sprintf("%s (%d)", reason, s.Reasons[reason]))
	}
	rows := [][]string{
		append(header, "restart_nodes", "reasons"),
		append(row, textCell(strings.Join(s.RestartNodes, " ")), textCell(strings.Join(reasons, " | "))),
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.started {
		rows = rows[1:]
	}
	p.started = true
	if err := p.out.WriteAll(rows); err != nil {
		return fmt.Errorf("write CSV: %w", err)
	}
	return nil
}

// textCell keeps a spreadsheet from taking text for a formula, a number or a date.
func textCell(text string) string {
	if first, _ := utf8.DecodeRuneInString(text); text == "" || unicode.IsLetter(first) {
		return text
	}
	return "'" + text
}

package timeline

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed model.js
	modelJS string
	//go:embed draw.js
	drawJS string
	//go:embed controls.js
	controlsJS string
)

// A document is what the page's script reads. Times are in microseconds from Start.
type document struct {
	Start   time.Time `json:"start"`
	End     int64     `json:"end"`
	Dropped int       `json:"dropped"`
	Strays  int       `json:"strays"`
	Texts   []string  `json:"texts"` // histories hold indexes into it
	Nodes   []history `json:"nodes,omitempty"`
	Pods    []history `json:"pods,omitempty"`
	Budgets []history `json:"budgets,omitempty"`

	indexes map[string]int64
}

type history struct {
	Namespace int64  `json:"ns,omitempty"`
	Name      string `json:"name"`
	Workload  int64  `json:"of,omitempty"`
	// A step is [time, state, node, note], or for a budget [time, healthy, needed, 0].
	Steps [][4]int64 `json:"steps"`
	// A mark is [first time, last time, count, actor, refusal].
	Marks [][5]int64 `json:"marks,omitempty"`
	Gone  *int64     `json:"gone,omitempty"`
}

// WriteHTML writes the page for what has been recorded so far.
func (r *Recorder) WriteHTML(w io.Writer, title string) error {
	// Marshal escapes <, >, & and U+2028, so no text can end the element that holds it.
	data, err := json.Marshal(r.document())
	if err != nil {
		return err
	}
	// A browser hashes a script after it has turned CRLF, which a checkout may have, into LF.
	style := strings.ReplaceAll(pageCSS, "\r", "")
	script := strings.ReplaceAll(modelJS+drawJS+controlsJS, "\r", "")
	_, err = strings.NewReplacer(
		"{{title}}", html.EscapeString(strings.ToValidUTF8(cmp.Or(title, "Timeline"), "\uFFFD")), "{{data}}", string(data),
		"{{style}}", style, "{{styleHash}}", hash(style), "{{script}}", script, "{{scriptHash}}", hash(script),
	).WriteString(w, pageHTML)
	return err
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func (r *Recorder) document() *document {
	r.mu.Lock()
	defer r.mu.Unlock()
	d := &document{Start: r.log.start.UTC(), Dropped: r.log.dropped, Strays: r.strays, Texts: []string{""}, indexes: map[string]int64{"": 0}}
	d.End = d.offset(r.end)
	changes := map[*subject][]change{}
	for s, status := range r.log.before {
		changes[s] = []change{{time: d.Start, status: status}}
	}
	for c := range r.log.changes.All() {
		changes[c.subject] = append(changes[c.subject], c)
	}
	lists := [...]*[]history{nodeKind: &d.Nodes, podKind: &d.Pods, budgetKind: &d.Budgets}
	for _, s := range slices.SortedFunc(maps.Keys(changes), func(a, b *subject) int { return a.serial - b.serial }) {
		*lists[s.kind] = append(*lists[s.kind], d.history(s, changes[s]))
	}
	return d
}

func (d *document) history(s *subject, changes []change) history {
	h := history{Namespace: d.index(s.namespace), Name: s.name, Workload: d.index(s.workload)}
	for _, c := range changes {
		switch at, to := d.offset(c.time), c.status; {
		case c.mark != nil:
			h.Marks = append(h.Marks, [5]int64{at, d.offset(c.mark.last), int64(c.mark.count), d.index(c.mark.actor), d.index(c.mark.refusal)})
		case to.gone:
			h.Gone = &at
		case s.kind == budgetKind:
			h.Steps = append(h.Steps, [4]int64{at, int64(to.healthy), int64(to.needed)})
		default:
			h.Steps = append(h.Steps, [4]int64{at, d.index(to.state), d.index(to.node), d.index(to.note)})
		}
	}
	return h
}

func (d *document) offset(t time.Time) int64 { return t.Sub(d.Start).Microseconds() }

func (d *document) index(text string) int64 {
	i, ok := d.indexes[text]
	if !ok {
		i = int64(len(d.Texts))
		d.indexes[text], d.Texts = i, append(d.Texts, text)
	}
	return i
}

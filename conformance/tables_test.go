package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

var tableScenarios = []scenario{
	tableScenario("pods"), tableScenario("init-containers"), tableScenario("workloads"), tableScenario("autoscaling"), tableScenario("cluster"),
	tableScenario("events"), tableScenario("network"), tableScenario("storage"), tableScenario("access"), tableScenario("custom"),
}

// A tableOfKind is one entry of a file in testdata/tables, in which $NS stands for the
// namespace, $ABSENT for a node with no kubelet, and $AGO10 for the time ten hours ago.
type tableOfKind struct {
	Path   string          `json:"path"` // of the collection
	Object json.RawMessage `json:"object"`
	Rows   []tableRow      `json:"rows"`
}

// A tableRow is a variant of the object. Its row is the answer to a dry run, so that no controller has a say
// in it: that of a create or, if it has a status, that of a patch which replaces the status.
type tableRow struct {
	Name    string          `json:"name"`
	With    edits           `json:"with"`
	Status  json.RawMessage `json:"status"`
	Deleted bool            `json:"deleted"` // before the patch; a finalizer must hold it
	Get     string          `json:"get"`     // create it, and get this path below the collection
}

var hoursAgo = regexp.MustCompile(`\$AGO(\d+)`)

func tableScenario(topic string) scenario {
	return scenario{name: "table-" + topic, run: func(s *session) {
		text := string(must(os.ReadFile(filepath.Join("testdata", "tables", topic+".yaml"))))
		text = strings.NewReplacer("$NS", s.ns, "$ABSENT", s.absentNode()).Replace(text)
		text = hoursAgo.ReplaceAllStringFunc(text, func(match string) string {
			ago := must(time.ParseDuration(strings.TrimPrefix(match, "$AGO") + "h"))
			return `"` + time.Now().Add(-ago).UTC().Format(metav1.RFC3339Micro) + `"`
		})
		var kinds []tableOfKind
		check(yaml.UnmarshalStrict([]byte(text), &kinds))
		for _, kind := range kinds {
			s.noteTables(kind)
		}
	}}
}

func (s *session) noteTables(kind tableOfKind) {
	client := s.client.CoreV1().RESTClient()
	s.await(kind.Path, func() bool { return client.Get().AbsPath(kind.Path).Do(s.ctx).Error() == nil })
	s.notef("%s", kind.Path)
	columns := s.noteTable("no rows", client.Get().AbsPath(kind.Path).Param("labelSelector", "matches=nothing"), "")
	for _, row := range kind.Rows {
		object := edited(kind.Object, row.With)
		if headOf(object).Name == "" {
			name := strings.ReplaceAll(row.Name, " ", "-")
			if !strings.Contains(kind.Path, "/namespaces/") {
				name = s.ns + "-" + name
			}
			object = edited(object, edits{"metadata.name": must(json.Marshal(name))})
		}
		s.noteTable(row.Name, s.rowRequest(kind.Path, object, row), columns)
	}
}

func (s *session) rowRequest(path string, object json.RawMessage, row tableRow) *rest.Request {
	client, name := s.client.CoreV1().RESTClient(), headOf(object).Name
	create := client.Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body([]byte(object))
	if row.Status == nil && row.Get == "" {
		return create.Param("dryRun", metav1.DryRunAll)
	}
	check(create.Do(s.ctx).Error())
	s.t.Cleanup(func() {
		if row.Deleted {
			client.Patch(types.MergePatchType).AbsPath(path, name).Body([]byte(`{"metadata":{"finalizers":null}}`)).Do(s.ctx)
		}
		client.Delete().AbsPath(path, name).Do(s.ctx)
	})
	if row.Deleted {
		check(client.Delete().AbsPath(path, name).Do(s.ctx).Error())
	}
	if row.Get != "" {
		return client.Get().AbsPath(path, row.Get)
	}
	patch := fmt.Appendf(nil, `[{"op": "add", "path": "/status", "value": %s}]`, row.Status)
	return client.Patch(types.JSONPatchType).AbsPath(path, name, "status").Param("dryRun", metav1.DryRunAll).Body(patch)
}

var (
	youngAge = regexp.MustCompile(`^\d+s$`)
	nodePort = regexp.MustCompile(`:3\d{4}/`)
)

// noteTable notes the rows that a request answers with, and the columns unless they are the known ones. It returns the columns.
func (s *session) noteTable(label string, request *rest.Request, known string) string {
	result := request.SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").Do(s.ctx)
	if result.Error() != nil {
		s.answer("  "+label, result.Error())
		return known
	}
	var table metav1.Table
	check(json.Unmarshal(must(result.Raw()), &table))
	var columns []string
	for _, c := range table.ColumnDefinitions {
		columns = append(columns, fmt.Sprintf("%s (%s)", c.Name, strings.Join(strings.Fields(fmt.Sprint(c.Type, " ", c.Format, " ", c.Priority)), " ")))
	}
	header := strings.Join(columns, ", ")
	if header != known {
		s.notef("  columns: %s", header)
	}
	for _, row := range table.Rows {
		var cells []string
		for _, cell := range row.Cells {
			if text, ok := cell.(string); ok {
				cells = append(cells, fmt.Sprintf("%q", nodePort.ReplaceAllString(youngAge.ReplaceAllString(text, "AGE"), ":PORT/")))
			} else {
				cells = append(cells, fmt.Sprint(cell))
			}
		}
		s.notef("  %s", strings.Join(cells, " "))
		for _, c := range row.Conditions {
			s.notef("    %s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message)
		}
	}
	return header
}

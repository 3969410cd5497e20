package props

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8syaml "sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/sim"
)

// These types are version 1 of the file format. They stand apart from Scenario so that it can change and files cannot.

type fileHeader struct {
	Kind    string `yaml:"kind"`
	Version int    `yaml:"version"`
}

type scenarioV1 struct {
	Header  fileHeader     `yaml:",inline"`
	Seed    uint64         `yaml:"seed"`
	Node    string         `yaml:"node,omitempty"`
	Objects []kinds.Fields `yaml:"objects"`
	Scripts []scriptV1     `yaml:"scripts,omitempty"`
	Changes []changeV1     `yaml:"changes,omitempty"`
	Faults  []faultV1      `yaml:"faults,omitempty"`
}

type scriptV1 struct {
	Pods         string     `yaml:"pods"`
	Container    string     `yaml:"container,omitempty"`
	StartsAfter  durationV1 `yaml:"startsAfter,omitempty"`
	ReadyAfter   durationV1 `yaml:"readyAfter,omitempty"`
	ExitsAfter   durationV1 `yaml:"exitsAfter,omitempty"`
	ExitCode     int        `yaml:"exitCode,omitempty"`
	Crashes      int        `yaml:"crashes,omitempty"`
	Unpullable   bool       `yaml:"unpullable,omitempty"`
	PreStopTakes durationV1 `yaml:"preStopTakes,omitempty"`
	StopsAfter   durationV1 `yaml:"stopsAfter,omitempty"`
}

type whenV1 struct {
	After   durationV1 `yaml:"after,omitempty"`
	Vacated string     `yaml:"vacated,omitempty"`
	Before  *callsV1   `yaml:"before,omitempty"`
}

type callsV1 struct {
	Verbs     []string `yaml:"verbs,omitempty"`
	Resource  string   `yaml:"resource,omitempty"`
	Namespace string   `yaml:"namespace,omitempty"`
	Name      string   `yaml:"name,omitempty"`
	Caller    string   `yaml:"-"`
	Cacheable bool     `yaml:"cacheable,omitempty"`
	Skip      int      `yaml:"skip,omitempty"`
	Times     int      `yaml:"times,omitempty"`
	Chance    float64  `yaml:"chance,omitempty"`
}

type changeV1 struct {
	When   whenV1       `yaml:"when,omitempty,flow"`
	Delete bool         `yaml:"delete,omitempty"`
	Object kinds.Fields `yaml:"object"`
}

type faultV1 struct {
	Kind   FaultKind  `yaml:"kind"`
	Target string     `yaml:"target,omitempty"`
	Calls  callsV1    `yaml:"calls,omitempty,flow"`
	Delay  durationV1 `yaml:"delay,omitempty"`
	When   whenV1     `yaml:"when,omitempty,flow"`
	For    durationV1 `yaml:"for,omitempty"`
}

// A durationV1 is written as "1m30s" or "never".
type durationV1 time.Duration

func (d durationV1) MarshalYAML() (any, error) {
	if time.Duration(d) == Never {
		return "never", nil
	}
	return time.Duration(d).String(), nil
}

func (d *durationV1) UnmarshalYAML(unmarshal func(any) error) error {
	var text string
	if err := unmarshal(&text); err != nil {
		return err
	}
	parsed, err := time.ParseDuration(text)
	if text == "never" {
		parsed = Never
	} else if err != nil {
		return fmt.Errorf(`%q is not a time such as "20s" or "never"`, text)
	}
	*d = durationV1(parsed)
	return nil
}

func newScenarioV1(s Scenario) (scenarioV1, error) {
	file := scenarioV1{Header: fileHeader{fileKind, fileVersion}, Seed: s.Seed, Node: s.Node}
	for i, obj := range s.Objects {
		fields, err := manifestOf(obj)
		if err != nil {
			return file, fmt.Errorf("objects[%d]: %w", i, err)
		}
		file.Objects = append(file.Objects, fields)
	}
	for _, x := range s.Scripts {
		file.Scripts = append(file.Scripts, scriptV1{
			x.Pods, x.Container, durationV1(x.StartsAfter), durationV1(x.ReadyAfter), durationV1(x.ExitsAfter),
			x.ExitCode, x.Crashes, x.Unpullable, durationV1(x.PreStopTakes), durationV1(x.StopsAfter),
		})
	}
	for i, c := range s.Changes {
		fields, err := manifestOf(c.Object)
		if err != nil {
			return file, fmt.Errorf("changes[%d].object: %w", i, err)
		}
		file.Changes = append(file.Changes, changeV1{newWhenV1(c.When), c.Delete, fields})
	}
	for _, f := range s.Faults {
		file.Faults = append(file.Faults, faultV1{f.Kind, f.Target, callsV1(f.Calls), durationV1(f.Delay), newWhenV1(f.When), durationV1(f.For)})
	}
	return file, nil
}

func newWhenV1(w When) whenV1 { return whenV1{durationV1(w.After), w.Vacated, (*callsV1)(w.Before)} }

func (w whenV1) when() When {
	return When{After: time.Duration(w.After), Vacated: w.Vacated, Before: (*sim.Calls)(w.Before)}
}

func (file scenarioV1) scenario() (Scenario, error) {
	s := Scenario{Seed: file.Seed, Node: file.Node}
	for i, fields := range file.Objects {
		obj, err := objectV1(fields)
		if err != nil {
			return s, fmt.Errorf("objects[%d]: %w", i, err)
		}
		s.Objects = append(s.Objects, obj)
	}
	for _, x := range file.Scripts {
		s.Scripts = append(s.Scripts, Script{
			Pods: x.Pods, Container: x.Container, StartsAfter: time.Duration(x.StartsAfter), ReadyAfter: time.Duration(x.ReadyAfter),
			ExitsAfter: time.Duration(x.ExitsAfter), ExitCode: x.ExitCode, Crashes: x.Crashes, Unpullable: x.Unpullable,
			PreStopTakes: time.Duration(x.PreStopTakes), StopsAfter: time.Duration(x.StopsAfter),
		})
	}
	for i, c := range file.Changes {
		obj, err := objectV1(c.Object)
		if err != nil {
			return s, fmt.Errorf("changes[%d].object: %w", i, err)
		}
		s.Changes = append(s.Changes, Change{When: c.When.when(), Object: obj, Delete: c.Delete})
	}
	for _, f := range file.Faults {
		s.Faults = append(s.Faults, Fault{
			Kind: f.Kind, When: f.When.when(), For: time.Duration(f.For), Calls: sim.Calls(f.Calls), Delay: time.Duration(f.Delay), Target: f.Target,
		})
	}
	return s, nil
}

// objectV1 does not use the manifest reader, which passes over what a file must keep or refuse.
func objectV1(fields kinds.Fields) (runtime.Object, error) {
	apiVersion, _ := fields["apiVersion"].(string)
	kind, _ := fields["kind"].(string)
	if apiVersion == "" || kind == "" {
		return nil, errors.New("the object needs both apiVersion and kind")
	}
	if _, isList := fields["items"]; isList && strings.HasSuffix(kind, "List") {
		return nil, errors.New("it must be one object, not a list")
	}
	data, err := yaml.Marshal(fields)
	if err == nil {
		data, err = k8syaml.YAMLToJSON(data)
	}
	if err != nil {
		return nil, err
	}
	resource := kinds.ForKind(schema.FromAPIVersionAndKind(apiVersion, kind))
	if resource == nil {
		custom := &unstructured.Unstructured{}
		return custom, custom.UnmarshalJSON(data)
	}
	obj := resource.New()
	unknown, err := kinds.Unmarshal(data, obj)
	if err = cmp.Or(err, errors.Join(unknown...)); err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind, obj.GetName(), err)
	}
	obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return obj, nil
}

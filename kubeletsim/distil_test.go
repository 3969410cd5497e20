package kubeletsim_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

var distilFrom = flag.String("distil", "", "rewrite testdata from the whole recordings in this directory")

// TestDistil cuts each recording down to what TestRecordings compares.
func TestDistil(t *testing.T) {
	if *distilFrom == "" {
		t.Skip("no -distil")
	}
	for _, s := range append(scenarios(), scenario{name: hostPortRecording}) {
		input, err := os.ReadFile(filepath.Join(*distilFrom, s.name+".yaml"))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile("testdata/"+s.name+".yaml", input, 0o644))
		watch, err := os.ReadFile(filepath.Join(*distilFrom, s.name+".jsonl"))
		require.NoError(t, err)
		var distilled bytes.Buffer
		for line := range bytes.Lines(watch) {
			if o, kept := distil(t, line); kept {
				require.NoError(t, json.NewEncoder(&distilled).Encode(o))
			}
		}
		require.NoError(t, os.WriteFile("testdata/"+s.name+".jsonl", distilled.Bytes(), 0o644))
	}
}

func distil(t *testing.T, line []byte) (o observation, kept bool) {
	var raw struct {
		T      float64
		Type   string
		Object struct {
			Kind     string
			Metadata struct {
				Name                       string
				Generation                 int64
				DeletionGracePeriodSeconds *int64
			}
			Status                                    json.RawMessage
			InvolvedObject                            struct{ Kind, Name, FieldPath string }
			Type, Reason, Message, ReportingComponent string
		}
	}
	require.NoError(t, json.Unmarshal(line, &raw))
	switch obj := &raw.Object; {
	case obj.Kind == "Pod":
		v := &version{Type: raw.Type, Generation: obj.Metadata.Generation, Grace: obj.Metadata.DeletionGracePeriodSeconds}
		require.NoError(t, json.Unmarshal(obj.Status, &v.Status))
		return observation{T: raw.T, Name: obj.Metadata.Name, Pod: v}, true
	case obj.Kind == "Event" && obj.InvolvedObject.Kind == "Pod" && obj.ReportingComponent == "kubelet":
		return observation{T: raw.T, Name: obj.InvolvedObject.Name, Event: &event{obj.Type, obj.Reason, obj.Message, obj.InvolvedObject.FieldPath}}, true
	}
	return o, false
}

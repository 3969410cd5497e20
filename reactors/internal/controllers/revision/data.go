package revision

import (
	"bytes"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

// A patch is the data of a revision: a strategic merge patch that restores a template.
type patch[T any] struct {
	Spec struct {
		Template T `json:"template"`
	} `json:"spec"`
}

// encode goes through a map for its sorted keys, since kubectl compares the bytes.
func encode(template *corev1.PodTemplateSpec) []byte {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(template.DeepCopy()) // encoding a Quantity writes to it
	if err == nil {
		fields["$patch"] = "replace"
		var p patch[kinds.Fields]
		p.Spec.Template = fields
		var data []byte
		if data, err = json.Marshal(p); err == nil {
			return data
		}
	}
	panic(fmt.Sprintf("cannot encode a pod template: %v", err))
}

// Template returns the template in a revision with its defaults set, or nil if there is none.
func Template(r *appsv1.ControllerRevision) *corev1.PodTemplateSpec {
	var p patch[*corev1.PodTemplateSpec]
	if data, err := r.Data.MarshalJSON(); err != nil || json.Unmarshal(data, &p) != nil || p.Spec.Template == nil {
		return nil
	}
	holder := &corev1.PodTemplate{Template: *p.Spec.Template}
	defaults.Apply(holder)
	return &holder.Template
}

// holds reports whether r is a revision of the template, whose encoding is data.
// Another version of Kubernetes may have encoded it otherwise.
func holds(r *appsv1.ControllerRevision, template *corev1.PodTemplateSpec, data []byte) bool {
	return bytes.Equal(r.Data.Raw, data) || kinds.Equal(Template(r), template)
}

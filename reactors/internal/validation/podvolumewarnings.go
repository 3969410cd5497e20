package validation

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (w *podWarnings) volumes(spec *field.Path) {
	for i := range w.spec.Volumes {
		v := &w.spec.Volumes[i]
		if source, fate := retiredPodVolume(&v.VolumeSource); source != "" {
			w.at(spec.Child("volumes").Index(i).Child(source), "%s", fate)
		}
		switch {
		case v.ConfigMap != nil:
			w.overlaps(v.Name, appendKeyFiles(nil, "ConfigMap", v.ConfigMap.Name, v.ConfigMap.Items), false)
		case v.Secret != nil:
			w.overlaps(v.Name, appendKeyFiles(nil, "Secret", v.Secret.SecretName, v.Secret.Items), false)
		case v.DownwardAPI != nil:
			w.overlaps(v.Name, appendDownwardFiles(nil, v.DownwardAPI.Items), false)
		case v.Projected != nil:
			w.projected(v.Name, v.Projected)
		case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
			if size := v.Ephemeral.VolumeClaimTemplate.Spec.Resources.Requests[corev1.ResourceStorage]; isFractionalQuantity(size) {
				w.at(spec.Child("volumes").Index(i).Child("ephemeral", "volumeClaimTemplate", "spec", "resources", "requests").Key("storage"),
					"fractional byte value %q is invalid, must be an integer", podQuantity(size))
			}
		}
	}
}

func retiredPodVolume(v *corev1.VolumeSource) (source, fate string) {
	switch {
	case v.GitRepo != nil:
		return "gitRepo", "deprecated in v1.11, and disabled by default in v1.33+"
	case v.PhotonPersistentDisk != nil:
		return "photonPersistentDisk", "deprecated in v1.11, non-functional in v1.16+"
	case v.ScaleIO != nil:
		return "scaleIO", "deprecated in v1.16, non-functional in v1.22+"
	case v.Flocker != nil:
		return "flocker", "deprecated in v1.22, non-functional in v1.25+"
	case v.StorageOS != nil:
		return "storageOS", "deprecated in v1.22, non-functional in v1.25+"
	case v.Quobyte != nil:
		return "quobyte", "deprecated in v1.22, non-functional in v1.25+"
	case v.Glusterfs != nil:
		return "glusterfs", "deprecated in v1.25, non-functional in v1.26+"
	case v.CephFS != nil:
		return "cephfs", "deprecated in v1.28, non-functional in v1.31+"
	case v.RBD != nil:
		return "rbd", "deprecated in v1.28, non-functional in v1.31+"
	}
	return "", ""
}

// A volumeFile is a path in a volume, with the kind and name of what fills it.
type volumeFile struct{ path, kind, name string }

func (f volumeFile) source() string {
	if f.name == "" {
		return f.kind
	}
	return fmt.Sprintf("%s %q", f.kind, f.name)
}

func appendKeyFiles(files []volumeFile, kind, name string, items []corev1.KeyToPath) []volumeFile {
	for _, item := range items {
		files = append(files, volumeFile{item.Path, kind, name})
	}
	return files
}

func appendDownwardFiles(files []volumeFile, items []corev1.DownwardAPIVolumeFile) []volumeFile {
	for _, item := range items {
		files = append(files, volumeFile{path: item.Path, kind: "DownwardAPI"})
	}
	return files
}

func (w *podWarnings) projected(volume string, v *corev1.ProjectedVolumeSource) {
	files := make([]volumeFile, 0, 4)
	for _, source := range v.Sources {
		switch {
		case source.ConfigMap != nil:
			files = appendKeyFiles(files, "ConfigMap", source.ConfigMap.Name, source.ConfigMap.Items)
		case source.Secret != nil:
			files = appendKeyFiles(files, "Secret", source.Secret.Name, source.Secret.Items)
		case source.DownwardAPI != nil:
			files = appendDownwardFiles(files, source.DownwardAPI.Items)
		case source.ServiceAccountToken != nil:
			files = append(files, volumeFile{path: source.ServiceAccountToken.Path, kind: "ServiceAccountToken"})
		default:
			w.add(fmt.Sprintf("volume %q (Projected) has no sources provided", volume))
		}
	}
	w.overlaps(volume, files, true)
}

// overlaps warns of each file that is, holds or is inside an earlier one.
func (w *podWarnings) overlaps(volume string, files []volumeFile, projected bool) {
	within := func(inner, outer string) bool {
		rest, ok := strings.CutPrefix(inner, outer)
		return ok && (rest == "" || rest[0] == '/')
	}
	for i, file := range files {
		for _, other := range files[:i] {
			switch a, b := strings.TrimRight(file.path, "/"), strings.TrimRight(other.path, "/"); {
			case !within(a, b) && !within(b, a):
			case projected:
				w.add(fmt.Sprintf("volume %q (Projected): overlapping paths: %q (%s) with %q (%s)", volume, a, file.source(), b, other.source()))
			default:
				w.add(fmt.Sprintf("volume %q (%s): overlapping paths: %q with %q", volume, file.source(), a, b))
			}
		}
	}
}

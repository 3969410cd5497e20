package validation

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (c *podCheck) fileMode(at podPath, mode *int32) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		c.invalidNumber(at, int64(*mode), "must be a number between 0 and 0777 (octal), both inclusive")
	}
}

// filePath checks the path of a file in a volume, where names that start with ".." are the kubelet's.
func (c *podCheck) filePath(owner podPath, path string) {
	at := owner.child("path")
	c.require(path != "", at)
	c.descending(at, path)
	if strings.HasPrefix(path, "..") && !strings.HasPrefix(path, "../") {
		c.invalid(at, path, "must not start with '..'")
	}
}

func (c *podCheck) keyFiles(source podPath, files []corev1.KeyToPath) {
	for i, file := range files {
		at := source.child("items").index(i)
		c.require(file.Key != "", at.child("key"))
		c.filePath(at, file.Path)
		c.fileMode(at.child("mode"), file.Mode)
	}
}

// downwardFiles reports at the source, as the real server does, and not at the item.
func (c *podCheck) downwardFiles(at podPath, files []corev1.DownwardAPIVolumeFile) {
	for _, file := range files {
		c.filePath(at, file.Path)
		switch ref := file.ResourceFieldRef; {
		case file.FieldRef != nil:
			c.fieldRef(at.child("fieldRef"), file.FieldRef, volumeFieldPaths)
			if ref != nil {
				c.invalid(at, "resource", "fieldRef and resourceFieldRef can not be specified simultaneously")
			}
		case ref == nil:
			c.add(field.Required(at.Path, "one of fieldRef and resourceFieldRef is required"))
		case c.require(ref.ContainerName != "", at.child("resourceFieldRef").child("containerName")):
			c.resourceFieldRef(at.child("resourceFieldRef"), ref)
		}
		c.fileMode(at.child("mode"), file.Mode)
	}
}

func (c *podCheck) projected(volume podPath, v *corev1.ProjectedVolumeSource) {
	c.fileMode(volume.child("defaultMode"), v.DefaultMode)
	paths := make([]string, 0, 4)
	unique := func(owner, path string) {
		if path != "" && slices.Contains(paths, path) {
			c.invalid(volume, owner, "conflicting duplicate paths")
		}
		paths = append(paths, path)
	}
	keys := func(at podPath, name string, files []corev1.KeyToPath) {
		c.require(name != "", at.child("name"))
		c.keyFiles(at, files)
		for _, file := range files {
			unique(name, file.Path)
		}
	}
	for i, source := range v.Sources {
		at := volume.child("sources").index(i)
		if source.Secret != nil {
			keys(at.child("secret"), source.Secret.Name, source.Secret.Items)
		}
		if source.ConfigMap != nil {
			keys(at.child("configMap"), source.ConfigMap.Name, source.ConfigMap.Items)
		}
		if source.DownwardAPI != nil {
			c.downwardFiles(at.child("downwardAPI"), source.DownwardAPI.Items)
			for _, file := range source.DownwardAPI.Items {
				unique(file.Path, file.Path)
			}
		}
		if token := source.ServiceAccountToken; token != nil {
			switch at, seconds := at.child("serviceAccountToken").child("expirationSeconds"), ptr.Deref(token.ExpirationSeconds, 0); {
			case seconds < 600:
				c.invalidNumber(at, seconds, "may not specify a duration less than 10 minutes")
			case seconds > 1<<32:
				c.invalidNumber(at, seconds, "may not specify a duration larger than 2^32 seconds")
			}
			c.filePath(volume, token.Path)
		}
		c.forbid(countSet(source.Secret != nil, source.ConfigMap != nil, source.DownwardAPI != nil, source.ServiceAccountToken != nil) > 1,
			at, "may not specify more than 1 volume type per source")
	}
}

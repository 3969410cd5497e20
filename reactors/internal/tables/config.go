package tables

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var configLayouts = []layout{
	define(configMap, name, text("Data", "Age")),
	define(secret, name, text("Type", "Data", "Age")),
	define(quota, name, text("Request", "Limit", "Age")),
}

func configMap(c *corev1.ConfigMap, now clock) []any {
	return []any{c.Name, int64(len(c.Data) + len(c.BinaryData)), now.age(c)}
}

func secret(s *corev1.Secret, now clock) []any {
	return []any{s.Name, string(s.Type), int64(len(s.Data)), now.age(s)}
}

func quota(q *corev1.ResourceQuota, now clock) []any {
	var requests, limits []string
	for _, name := range slices.Sorted(maps.Keys(q.Status.Hard)) {
		use := fmt.Sprintf("%s: %s/%s", name, amount(q.Status.Used[name]), amount(q.Status.Hard[name]))
		if strings.HasPrefix(string(name), "limits.") {
			limits = append(limits, use)
		} else {
			requests = append(requests, use)
		}
	}
	return []any{q.Name, strings.Join(requests, ", "), strings.Join(limits, ", "), now.age(q)}
}

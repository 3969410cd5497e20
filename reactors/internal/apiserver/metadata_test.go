package apiserver

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func TestPlainMetadataIsValid(t *testing.T) {
	changes := []func(*metav1.ObjectMeta){
		func(m *metav1.ObjectMeta) { m.Generation = -1 },
		func(m *metav1.ObjectMeta) { m.OwnerReferences = []metav1.OwnerReference{{Name: "a"}} },
		func(m *metav1.ObjectMeta) { m.ManagedFields = []metav1.ManagedFieldsEntry{{Operation: "odd"}} },
		func(m *metav1.ObjectMeta) {
			m.Finalizers = []string{metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents}
		},
	}
	for _, text := range []string{
		"", "-", "a", "a-", "a--", "1", "1-", "a.b", "a.b-", "a.-", "..", "A", "a/b", "a/", strings.Repeat("a", 63) + "-", strings.Repeat("a", 64),
		strings.Repeat("a.", 126) + "a-", strings.Repeat("a", apivalidation.TotalAnnotationSizeLimitB),
	} {
		changes = append(changes,
			func(m *metav1.ObjectMeta) { m.Name = text }, func(m *metav1.ObjectMeta) { m.GenerateName = text },
			func(m *metav1.ObjectMeta) { m.Namespace = text }, func(m *metav1.ObjectMeta) { m.Finalizers = []string{text} },
			func(m *metav1.ObjectMeta) { m.Labels = map[string]string{text: "a"} }, func(m *metav1.ObjectMeta) { m.Labels = map[string]string{"a": text} },
			func(m *metav1.ObjectMeta) { m.Annotations = map[string]string{text: "a"} }, func(m *metav1.ObjectMeta) { m.Annotations = map[string]string{"a": text} })
	}
	for _, r := range []*kinds.Resource{kinds.For[*corev1.Pod](), kinds.For[*corev1.Service](), kinds.For[*corev1.Namespace](), kinds.For[*rbacv1.Role]()} {
		usual := metav1.ObjectMeta{Name: "web-x2b4k", GenerateName: "web-", Labels: map[string]string{"app.kubernetes.io/version": "1.4"}}
		if r.Namespaced {
			usual.Namespace = metav1.NamespaceDefault
		}
		require.True(t, plainMetadata(r, &usual))
		for _, change := range changes {
			meta := usual
			if change(&meta); plainMetadata(r, &meta) {
				require.Empty(t, apivalidation.ValidateObjectMeta(&meta, r.Namespaced, strategyOf(r).nameRule(), metadataPath))
			}
		}
	}
}

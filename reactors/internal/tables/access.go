package tables

import (
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
)

var bindingColumns = slices.Concat(name, text("Role", "Age"), wide("Users", "Groups", "ServiceAccounts"))

var accessLayouts = []layout{
	define(serviceAccount, name, text("Secrets", "Age")),
	define(func(b *rbacv1.RoleBinding, now clock) []any { return binding(b, b.RoleRef, b.Subjects, now) }, bindingColumns),
	define(func(b *rbacv1.ClusterRoleBinding, now clock) []any { return binding(b, b.RoleRef, b.Subjects, now) }, bindingColumns),
	define(signingRequest, name, text("Age", "SignerName", "Requestor", "RequestedDuration", "Condition")),
	define(mutatingWebhooks, name, integer("Webhooks"), text("Age")),
	define(validatingWebhooks, name, integer("Webhooks"), text("Age")),
	define(admissionPolicy, name, integer("Validations"), text("ParamKind", "Age")),
	define(admissionPolicyBinding, name, text("PolicyName", "ParamRef", "Age")),
}

func serviceAccount(a *corev1.ServiceAccount, now clock) []any {
	return []any{a.Name, int64(len(a.Secrets)), now.age(a)}
}

func binding(b metav1.Object, role rbacv1.RoleRef, subjects []rbacv1.Subject, now clock) []any {
	byKind := map[string][]string{}
	for _, s := range subjects {
		if s.Kind == rbacv1.ServiceAccountKind {
			s.Name = s.Namespace + "/" + s.Name
		}
		byKind[s.Kind] = append(byKind[s.Kind], s.Name)
	}
	names := func(kind string) string { return strings.Join(byKind[kind], ", ") }
	return []any{b.GetName(), role.Kind + "/" + role.Name, now.age(b), names(rbacv1.UserKind), names(rbacv1.GroupKind), names(rbacv1.ServiceAccountKind)}
}

func signingRequest(r *certificatesv1.CertificateSigningRequest, now clock) []any {
	has := func(t certificatesv1.RequestConditionType) bool {
		return slices.ContainsFunc(r.Status.Conditions, func(c certificatesv1.CertificateSigningRequestCondition) bool { return c.Type == t })
	}
	condition, lifetime := "Pending", none
	if has(certificatesv1.CertificateDenied) {
		condition = "Denied"
	} else if has(certificatesv1.CertificateApproved) {
		condition = "Approved"
	}
	if has(certificatesv1.CertificateFailed) {
		condition += ",Failed"
	}
	if len(r.Status.Certificate) > 0 {
		condition += ",Issued"
	}
	if seconds := r.Spec.ExpirationSeconds; seconds != nil {
		lifetime = duration.HumanDuration(time.Duration(*seconds) * time.Second)
	}
	return []any{r.Name, now.age(r), r.Spec.SignerName, r.Spec.Username, lifetime, condition}
}

func mutatingWebhooks(c *admissionv1.MutatingWebhookConfiguration, now clock) []any {
	return []any{c.Name, int64(len(c.Webhooks)), now.age(c)}
}

func validatingWebhooks(c *admissionv1.ValidatingWebhookConfiguration, now clock) []any {
	return []any{c.Name, int64(len(c.Webhooks)), now.age(c)}
}

func admissionPolicy(p *admissionv1.ValidatingAdmissionPolicy, now clock) []any {
	params := unset
	if kind := p.Spec.ParamKind; kind != nil {
		params = kind.APIVersion + "/" + kind.Kind
	}
	return []any{p.Name, int64(len(p.Spec.Validations)), params, now.age(p)}
}

func admissionPolicyBinding(b *admissionv1.ValidatingAdmissionPolicyBinding, now clock) []any {
	params := unset
	switch ref := orZero(b.Spec.ParamRef); {
	case ref.Name != "" && ref.Namespace != "":
		params = ref.Namespace + "/" + ref.Name
	case ref.Name != "":
		params = "*/" + ref.Name
	case ref.Selector != nil:
		params = ref.Selector.String()
	}
	return []any{b.Name, b.Spec.PolicyName, params, now.age(b)}
}

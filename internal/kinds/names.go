package kinds

var shortNames = map[string]string{
	"certificatesigningrequests": "csr", "configmaps": "cm", "cronjobs": "cj", "daemonsets": "ds",
	"deployments": "deploy", "endpoints": "ep", "events": "ev", "horizontalpodautoscalers": "hpa",
	"ingresses": "ing", "ipaddresses": "ip", "limitranges": "limits", "namespaces": "ns",
	"networkpolicies": "netpol", "nodes": "no", "persistentvolumeclaims": "pvc", "persistentvolumes": "pv",
	"poddisruptionbudgets": "pdb", "pods": "po", "priorityclasses": "pc", "replicasets": "rs",
	"replicationcontrollers": "rc", "resourcequotas": "quota", "serviceaccounts": "sa", "services": "svc",
	"statefulsets": "sts", "storageclasses": "sc", "volumeattributesclasses": "vac",
}

// ShortNames returns the abbreviations that discovery offers.
func (r *Resource) ShortNames() []string {
	if r.Definition != nil {
		return r.Definition.Names.ShortNames
	}
	if r.Kind == "CustomResourceDefinition" {
		return []string{"crd", "crds"}
	}
	if name, ok := shortNames[r.Resource]; ok {
		return []string{name}
	}
	return nil
}

// Categories returns the groupings that discovery offers, such as "all".
func (r *Resource) Categories() []string {
	if r.Definition != nil {
		return r.Definition.Names.Categories
	}
	if r.Group == "admissionregistration.k8s.io" || r.Group == "apiextensions.k8s.io" {
		return []string{"api-extensions"}
	}
	switch r.Resource {
	case "pods", "services", "replicationcontrollers", "daemonsets", "deployments", "replicasets",
		"statefulsets", "horizontalpodautoscalers", "cronjobs", "jobs":
		return []string{"all"}
	}
	return nil
}

// Describe names an object for people: "Pod default/web", or "Node node-1".
func (r *Resource) Describe(namespace, name string) string {
	if namespace == "" {
		return r.Kind + " " + name
	}
	return r.Kind + " " + namespace + "/" + name
}

// Describe returns the kind, namespace and name of obj, as [Resource.Describe] does.
func Describe(obj Object) string { return ForObject(obj).Describe(obj.GetNamespace(), obj.GetName()) }

package sim

// Calls picks calls of clients. A zero field picks any. The cluster's own components are never picked.
type Calls struct {
	// Verbs are any of get, list, watch, create, update, patch, delete and deletecollection.
	Verbs []string
	// Resource is a plural, with any subresource: "pods", "pods/eviction", "deployments.apps/scale".
	// Without a subresource it does not pick calls that have one.
	Resource        string
	Namespace, Name string
	// Caller is a client's name, as the trace shows it.
	Caller string
	// Cacheable picks only the gets and lists that accept an old answer, by giving resourceVersion "0".
	Cacheable bool

	// Skip lets so many of those calls pass first.
	Skip int
	// Times ends the picking after so many calls.
	Times int
	// Chance, up to 1, picks each call only with that probability, by the cluster's seed.
	Chance float64
}

// A Call is a call of a client, as [Before] sees it.
type Call struct {
	// Resource has its group, unless that is the core one, and any subresource: "deployments.apps/scale".
	Caller, Verb, Resource string
	// Name is also that of an object to be created, or the one that a field selector asks for.
	Namespace, Name              string
	LabelSelector, FieldSelector string
}

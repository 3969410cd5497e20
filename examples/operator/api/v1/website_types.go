package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A Website is a set of web servers, and a host name that leads to them.
type Website struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WebsiteSpec   `json:"spec"`
	Status WebsiteStatus `json:"status,omitzero"`
}

// WebsiteSpec is what a Website should be.
type WebsiteSpec struct {
	Host     string `json:"host"` // immutable
	Image    string `json:"image"`
	Replicas *int32 `json:"replicas,omitempty"` // 2 by default
}

// WebsiteStatus is what the operator last saw of a Website.
type WebsiteStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	ReadyReplicas      int32 `json:"readyReplicas,omitempty"`
}

// A WebsiteList is a list of Websites.
type WebsiteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Website `json:"items"`
}

package openapi

import (
	"reflect"
	"strings"
)

// isRequired reports whether a field must be given, from the options in its JSON tag. The exceptions
// matter, since kubectl itself refuses an object in a List that lacks a required field.
func isRequired(t reflect.Type, field, options string) bool {
	switch t.Name() + "." + field {
	case "AllocatedDeviceStatus.conditions", "AzureFilePersistentVolumeSource.secretNamespace", "CSINodeDriver.topologyKeys",
		"CapacityRequestPolicy.default", "ClusterRole.rules", "ContainerImage.names", "CustomResourceDefinitionStatus.acceptedNames",
		"CustomResourceDefinitionStatus.conditions", "CustomResourceDefinitionStatus.storedVersions", "DeviceClaim.requests",
		"EndpointSlice.ports", "Event.reportingComponent", "Event.reportingInstance", "FlowSchemaSpec.matchingPrecedence",
		"GRPCAction.service", "HorizontalPodAutoscalerStatus.currentMetrics", "IngressClassParametersReference.scope",
		"LimitedPriorityLevelConfiguration.nominalConcurrencyShares", "NetworkPolicySpec.podSelector", "NodeRuntimeHandler.name",
		"ProjectedVolumeSource.sources", "QueuingConfiguration.handSize", "QueuingConfiguration.queueLengthLimit",
		"QueuingConfiguration.queues", "ResourceClaimSpec.devices", "ResourcePolicyRule.namespaces", "Role.rules",
		"StatefulSetOrdinals.start", "StatefulSetSpec.serviceName", "StatefulSetStatus.availableReplicas",
		"TokenRequestSpec.boundObjectRef", "TokenRequestSpec.expirationSeconds", "TypedLocalObjectReference.apiGroup",
		"TypedObjectReference.apiGroup":
		return false
	case "Event.metadata":
		return t.PkgPath() == "k8s.io/api/core/v1"
	case "CapacityRequestPolicyRange.min", "ContainerRestartRule.action", "ContainerRestartRuleOnExitCodes.operator",
		"CounterSet.counters", "DeviceCounterConsumption.counters", "IPAddressSpec.parentRef", "ParentReference.name",
		"ParentReference.resource", "PodCertificateProjection.keyType", "PodCertificateProjection.signerName":
		return true
	}
	return !strings.Contains(options, "omit")
}

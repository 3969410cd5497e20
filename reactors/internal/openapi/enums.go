package openapi

import (
	"reflect"
	"strings"
)

// enumOf returns the values that a real server lists for a string type, if it lists any.
func enumOf(t reflect.Type) (values []any) {
	if list, ok := enums[t.Name()]; ok {
		for value := range strings.SplitSeq(list, ",") {
			values = append(values, value)
		}
	}
	return values
}

// enums are by the name of the type, since reflection cannot see constants.
var enums = map[string]string{
	"AddressType":                             "FQDN,IPv4,IPv6",
	"AppArmorProfileType":                     "Localhost,RuntimeDefault,Unconfined",
	"AzureDataDiskCachingMode":                "None,ReadOnly,ReadWrite",
	"AzureDataDiskKind":                       "Dedicated,Managed,Shared",
	"ClaimResourceStatus":                     "ControllerResizeInProgress,ControllerResizeInfeasible,NodeResizeInProgress,NodeResizeInfeasible,NodeResizePending",
	"CompletionMode":                          "Indexed,NonIndexed",
	"ConcurrencyPolicy":                       "Allow,Forbid,Replace",
	"DNSPolicy":                               "ClusterFirst,ClusterFirstWithHostNet,Default,None",
	"DaemonSetUpdateStrategyType":             "OnDelete,RollingUpdate",
	"DeploymentStrategyType":                  "Recreate,RollingUpdate",
	"DeviceTaintEffect":                       "NoExecute,NoSchedule",
	"DeviceTolerationOperator":                "Equal,Exists",
	"FailurePolicyType":                       "Fail,Ignore",
	"FieldValueErrorReason":                   "FieldValueDuplicate,FieldValueForbidden,FieldValueInvalid,FieldValueRequired",
	"HostPathType":                            ",BlockDevice,CharDevice,Directory,DirectoryOrCreate,File,FileOrCreate,Socket",
	"IPFamily":                                ",IPv4,IPv6",
	"IPFamilyPolicy":                          "PreferDualStack,RequireDualStack,SingleStack",
	"MatchPolicyType":                         "Equivalent,Exact",
	"MountPropagationMode":                    "Bidirectional,HostToContainer,None",
	"NamespacePhase":                          "Active,Terminating",
	"NodeInclusionPolicy":                     "Honor,Ignore",
	"NodePhase":                               "Pending,Running,Terminated",
	"NodeSelectorOperator":                    "DoesNotExist,Exists,Gt,In,Lt,NotIn",
	"OperationType":                           "*,CONNECT,CREATE,DELETE,UPDATE",
	"PathType":                                "Exact,ImplementationSpecific,Prefix",
	"PersistentVolumeAccessMode":              "ReadOnlyMany,ReadWriteMany,ReadWriteOnce,ReadWriteOncePod",
	"PersistentVolumeClaimModifyVolumeStatus": "InProgress,Infeasible,Pending",
	"PersistentVolumeClaimPhase":              "Bound,Lost,Pending",
	"PersistentVolumeMode":                    "Block,Filesystem",
	"PersistentVolumePhase":                   "Available,Bound,Failed,Pending,Released",
	"PersistentVolumeReclaimPolicy":           "Delete,Recycle,Retain",
	"PodFSGroupChangePolicy":                  "Always,OnRootMismatch",
	"PodFailurePolicyAction":                  "Count,FailIndex,FailJob,Ignore",
	"PodFailurePolicyOnExitCodesOperator":     "In,NotIn",
	"PodManagementPolicyType":                 "OrderedReady,Parallel",
	"PodPhase":                                "Failed,Pending,Running,Succeeded,Unknown",
	"PodQOSClass":                             "BestEffort,Burstable,Guaranteed",
	"PodReplacementPolicy":                    "Failed,TerminatingOrFailed",
	"PolicyType":                              "Egress,Ingress",
	"PreemptionPolicy":                        "Never,PreemptLowerPriority",
	"ProcMountType":                           "Default,Unmasked",
	"Protocol":                                "SCTP,TCP,UDP",
	"PullPolicy":                              "Always,IfNotPresent,Never",
	"ResourceQuotaScope":                      "BestEffort,CrossNamespacePodAffinity,NotBestEffort,NotTerminating,PriorityClass,Terminating,VolumeAttributesClass",
	"RestartPolicy":                           "Always,Never,OnFailure",
	"ScopeSelectorOperator":                   "DoesNotExist,Exists,In,NotIn",
	"SeccompProfileType":                      "Localhost,RuntimeDefault,Unconfined",
	"ServiceAffinity":                         "ClientIP,None",
	"ServiceExternalTrafficPolicy":            "Cluster,Local",
	"ServiceInternalTrafficPolicy":            "Cluster,Local",
	"ServiceType":                             "ClusterIP,ExternalName,LoadBalancer,NodePort",
	"SideEffectClass":                         "None,NoneOnDryRun,Some,Unknown",
	"StatefulSetUpdateStrategyType":           "OnDelete,RollingUpdate",
	"SupplementalGroupsPolicy":                "Merge,Strict",
	"TaintEffect":                             "NoExecute,NoSchedule,PreferNoSchedule",
	"TerminationMessagePolicy":                "FallbackToLogsOnError,File",
	"TolerationOperator":                      "Equal,Exists",
	"URIScheme":                               "HTTP,HTTPS",
	"UnhealthyPodEvictionPolicyType":          "AlwaysAllow,IfHealthyBudget",
	"UnsatisfiableConstraintAction":           "DoNotSchedule,ScheduleAnyway",
	"ValidationAction":                        "Audit,Deny,Warn",
	"VolumeBindingMode":                       "Immediate,WaitForFirstConsumer",
}

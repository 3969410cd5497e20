// Package drain empties a node, within its pods' disruption budgets. It is production
// code: it takes any kubernetes.Interface and knows nothing of the simulator.
//
// The default policy is that of "kubectl drain --ignore-daemonsets". The first rule
// that applies to a pod decides:
//
//	mirror pod                     skip
//	finished                       evict
//	its DaemonSet exists           skip
//	its DaemonSet is missing       block, unless Force
//	came back after the cordon     skip
//	has an emptyDir volume         block, unless DeleteEmptyDirData
//	has no controller              block, unless Force
//	any other                      evict
package drain

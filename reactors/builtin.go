package reactors

import (
	"fmt"
	"slices"
	"time"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/attachdetach"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/cronjob"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/daemonset"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/deployment"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/disruption"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/endpoints"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/endpointslice"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/endpointslicemirroring"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/ephemeralvolume"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/garbagecollector"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/job"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/loadbalancer"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/namespace"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/nodeipam"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/nodelifecycle"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/podautoscaler"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/podgc"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/provisioner"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/replicaset"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/replicationcontroller"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/resourcequota"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/rootca"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/serviceaccount"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/statefulset"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/tainteviction"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/tokens"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/ttlafterfinished"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/volumebinder"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/volumeprotection"
)

// A BuiltIn names one of the cluster's own controllers, for sim.WithoutControllers and a cluster's Pause.
type BuiltIn string

// The built-in controllers.
const (
	ReplicaSetController              BuiltIn = "replicaset-controller"
	ReplicationController             BuiltIn = "replicationcontroller-controller"
	DeploymentController              BuiltIn = "deployment-controller"
	StatefulSetController             BuiltIn = "statefulset-controller"
	DaemonSetController               BuiltIn = "daemonset-controller"
	JobController                     BuiltIn = "job-controller"
	CronJobController                 BuiltIn = "cronjob-controller"
	TTLAfterFinishedController        BuiltIn = "ttl-after-finished-controller"
	HorizontalPodAutoscalerController BuiltIn = "horizontal-pod-autoscaler-controller"
	DisruptionController              BuiltIn = "disruption-controller"
	ResourceQuotaController           BuiltIn = "resourcequota-controller"
	EndpointsController               BuiltIn = "endpoints-controller"
	EndpointSliceController           BuiltIn = "endpointslice-controller"
	EndpointSliceMirroringController  BuiltIn = "endpointslice-mirroring-controller"
	LoadBalancerController            BuiltIn = "service-lb-controller"
	ServiceAccountController          BuiltIn = "serviceaccount-controller"
	ServiceAccountTokenController     BuiltIn = "serviceaccount-token-controller"
	RootCAController                  BuiltIn = "root-ca-certificate-publisher-controller"
	VolumeBinderController            BuiltIn = "persistentvolume-binder-controller"
	VolumeProvisionerController       BuiltIn = "volume-provisioner"
	AttachDetachController            BuiltIn = "persistentvolume-attach-detach-controller"
	EphemeralVolumeController         BuiltIn = "ephemeral-volume-controller"
	VolumeProtectionController        BuiltIn = "volume-protection-controller"
	GarbageCollectorController        BuiltIn = "garbage-collector-controller"
	NamespaceController               BuiltIn = "namespace-controller"
	NodeLifecycleController           BuiltIn = "node-lifecycle-controller"
	TaintEvictionController           BuiltIn = "taint-eviction-controller"
	PodGarbageCollectorController     BuiltIn = "pod-garbage-collector-controller"
	NodeIPAMController                BuiltIn = "node-ipam-controller"
)

type builtIn struct {
	name  BuiltIn
	start func(*engine.Engine, time.Duration)
}

var builtIns = [...]builtIn{
	{ReplicaSetController, replicaset.Start},
	{ReplicationController, replicationcontroller.Start},
	{DeploymentController, deployment.Start},
	{StatefulSetController, statefulset.Start},
	{DaemonSetController, daemonset.Start},
	{JobController, job.Start},
	{CronJobController, cronjob.Start},
	{TTLAfterFinishedController, ttlafterfinished.Start},
	{HorizontalPodAutoscalerController, podautoscaler.Start},
	{DisruptionController, disruption.Start},
	{ResourceQuotaController, resourcequota.Start},
	{EndpointsController, endpoints.Start},
	{EndpointSliceController, endpointslice.Start},
	{EndpointSliceMirroringController, endpointslicemirroring.Start},
	{LoadBalancerController, loadbalancer.Start},
	{ServiceAccountController, serviceaccount.Start},
	{ServiceAccountTokenController, tokens.Start},
	{RootCAController, rootca.Start},
	{VolumeBinderController, volumebinder.Start},
	{VolumeProvisionerController, provisioner.Start},
	{AttachDetachController, attachdetach.Start},
	{EphemeralVolumeController, ephemeralvolume.Start},
	{VolumeProtectionController, volumeprotection.Start},
	{GarbageCollectorController, garbagecollector.Start},
	{NamespaceController, namespace.Start},
	{NodeLifecycleController, nodelifecycle.Start},
	{TaintEvictionController, tainteviction.Start},
	{PodGarbageCollectorController, podgc.Start},
	{NodeIPAMController, nodeipam.Start},
}

func startControllers(e *engine.Engine, delay time.Duration, without []BuiltIn) {
	for _, b := range builtIns {
		if !slices.Contains(without, b.name) {
			e.Loop.Own(string(b.name), func() { b.start(e, delay) })
		}
	}
}

func checkNames(names []BuiltIn) error {
	for _, name := range names {
		if !slices.ContainsFunc(builtIns[:], func(b builtIn) bool { return b.name == name }) {
			return fmt.Errorf("sim.WithoutControllers: there is no controller %q: use a constant such as reactors.DeploymentController", name)
		}
	}
	return nil
}

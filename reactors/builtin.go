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

// A ControllerName names a controller, for sim.WithoutControllers and a cluster's Pause.
type ControllerName string

// The built-in controllers.
const (
	ReplicaSetController              ControllerName = "replicaset-controller"
	ReplicationController             ControllerName = "replicationcontroller-controller"
	DeploymentController              ControllerName = "deployment-controller"
	StatefulSetController             ControllerName = "statefulset-controller"
	DaemonSetController               ControllerName = "daemonset-controller"
	JobController                     ControllerName = "job-controller"
	CronJobController                 ControllerName = "cronjob-controller"
	TTLAfterFinishedController        ControllerName = "ttl-after-finished-controller"
	HorizontalPodAutoscalerController ControllerName = "horizontal-pod-autoscaler-controller"
	DisruptionController              ControllerName = "disruption-controller"
	ResourceQuotaController           ControllerName = "resourcequota-controller"
	EndpointsController               ControllerName = "endpoints-controller"
	EndpointSliceController           ControllerName = "endpointslice-controller"
	EndpointSliceMirroringController  ControllerName = "endpointslice-mirroring-controller"
	LoadBalancerController            ControllerName = "service-lb-controller"
	ServiceAccountController          ControllerName = "serviceaccount-controller"
	ServiceAccountTokenController     ControllerName = "serviceaccount-token-controller"
	RootCAController                  ControllerName = "root-ca-certificate-publisher-controller"
	VolumeBinderController            ControllerName = "persistentvolume-binder-controller"
	VolumeProvisionerController       ControllerName = "volume-provisioner"
	AttachDetachController            ControllerName = "persistentvolume-attach-detach-controller"
	EphemeralVolumeController         ControllerName = "ephemeral-volume-controller"
	VolumeProtectionController        ControllerName = "volume-protection-controller"
	GarbageCollectorController        ControllerName = "garbage-collector-controller"
	NamespaceController               ControllerName = "namespace-controller"
	NodeLifecycleController           ControllerName = "node-lifecycle-controller"
	TaintEvictionController           ControllerName = "taint-eviction-controller"
	PodGarbageCollectorController     ControllerName = "pod-garbage-collector-controller"
	NodeIPAMController                ControllerName = "node-ipam-controller"
)

type builtIn struct {
	name  ControllerName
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

func startControllers(e *engine.Engine, delay time.Duration, without []string) {
	for _, b := range builtIns {
		if !slices.Contains(without, string(b.name)) {
			e.Loop.Own(string(b.name), func() { b.start(e, delay) })
		}
	}
}

func checkNames(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(builtIns[:], func(b builtIn) bool { return string(b.name) == name }) {
			return fmt.Errorf("sim.WithoutControllers: there is no controller %q: use a constant such as reactors.DeploymentController", name)
		}
	}
	return nil
}

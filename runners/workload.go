package runners

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// A Kind is a kind of workload.
type Kind string

// The kinds of workload.
const (
	ReplicationController Kind = "ReplicationController"
	ReplicaSet            Kind = "ReplicaSet"
	Deployment            Kind = "Deployment"
	Job                   Kind = "Job"
	DaemonSet             Kind = "DaemonSet"
	StatefulSet           Kind = "StatefulSet"
)

// A Ref names a workload.
type Ref struct {
	Kind            Kind
	Namespace, Name string
}

// String returns the reference as in "deployment default/web".
func (r Ref) String() string {
	return fmt.Sprintf("%s %s/%s", strings.ToLower(string(r.Kind)), orDefault(r.Namespace), r.Name)
}

func (r Ref) validate() error {
	if kinds := []Kind{ReplicationController, ReplicaSet, Deployment, Job, DaemonSet, StatefulSet}; !slices.Contains(kinds, r.Kind) {
		return fmt.Errorf("runners: the kind %q is not one of %v", r.Kind, kinds)
	}
	return validateNames(r.Namespace, r.Name)
}

// A Workload describes a workload whose pods have one container, named "main". Kind, Name and Image
// are required. Every field reaches every kind, except that a DaemonSet has no Replicas.
type Workload struct {
	Kind            Kind
	Namespace, Name string
	// Replicas is taken as it is, zero too. For a Job it is both the parallelism and the completions.
	Replicas int32

	// Labels go on the workload and its pods, with app=Name unless they or Selector have that key.
	Labels map[string]string
	// Selector is the labels by which the workload knows its pods, which get them too.
	// The default is all of their labels or, for a Job, its own.
	Selector map[string]string
	// Annotations go on the pods.
	Annotations map[string]string

	Image         string
	Command, Args []string
	Env           []corev1.EnvVar
	Resources     corev1.ResourceRequirements
	// Ports may have a HostPort.
	Ports                                       []corev1.ContainerPort
	ReadinessProbe, LivenessProbe, StartupProbe *corev1.Probe

	Affinity           *corev1.Affinity
	NodeSelector       map[string]string
	Tolerations        []corev1.Toleration
	PriorityClassName  string
	DNSPolicy          corev1.DNSPolicy
	ServiceAccountName string

	Volumes      []corev1.Volume
	VolumeMounts []corev1.VolumeMount
	// Secrets are the names of Secrets to mount, beside Volumes, each at /secrets/NAME.
	Secrets []string
	// ConfigMaps are the names of ConfigMaps to mount, beside Volumes, each at /configmaps/NAME.
	ConfigMaps []string
}

// Ref names the workload, for [Wait], [Scale] and [Stop].
func (w Workload) Ref() Ref { return Ref{Kind: w.Kind, Namespace: w.Namespace, Name: w.Name} }

// Object returns what [Run] would create, such as an *appsv1.Deployment. It shares no memory
// with w. To set what a Workload cannot describe, change it and give it to [RunObject].
func (w Workload) Object() (runtime.Object, error) {
	if err := w.validate(); err != nil {
		return nil, err
	}
	labels := map[string]string{"app": w.Name}
	maps.Copy(labels, w.Labels)
	maps.Copy(labels, w.Selector)
	selector := &metav1.LabelSelector{MatchLabels: w.Selector}
	if len(w.Selector) == 0 {
		selector.MatchLabels = labels
	}
	meta := metav1.ObjectMeta{Namespace: orDefault(w.Namespace), Name: w.Name, Labels: labels}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: w.Annotations}, Spec: w.podSpec()}

	var obj runtime.Object
	switch n := &w.Replicas; w.Kind {
	case ReplicationController:
		obj = &corev1.ReplicationController{ObjectMeta: meta, Spec: corev1.ReplicationControllerSpec{Replicas: n, Selector: selector.MatchLabels, Template: &template}}
	case ReplicaSet:
		obj = &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: n, Selector: selector, Template: template}}
	case Deployment:
		obj = &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: n, Selector: selector, Template: template}}
	case DaemonSet:
		obj = &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	case StatefulSet:
		obj = &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: n, Selector: selector, Template: template, ServiceName: w.Name}}
	case Job:
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		job := &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Parallelism: n, Completions: n, Template: template}}
		if len(w.Selector) > 0 {
			job.Spec.Selector, job.Spec.ManualSelector = selector, ptr.To(true)
		}
		obj = job
	}
	return obj.DeepCopyObject(), nil
}

func (w Workload) validate() error {
	switch err := w.Ref().validate(); {
	case err != nil:
		return err
	case w.Image == "":
		return fmt.Errorf("runners: %s has no image", w.Ref())
	case w.Replicas < 0:
		return fmt.Errorf("runners: the replicas of %s (%d) must not be negative", w.Ref(), w.Replicas)
	case slices.Contains(w.Secrets, "") || slices.Contains(w.ConfigMaps, ""):
		return fmt.Errorf("runners: %s has a Secret or ConfigMap with no name", w.Ref())
	}
	for _, key := range slices.Sorted(maps.Keys(w.Selector)) {
		if label, ok := w.Labels[key]; ok && label != w.Selector[key] {
			return fmt.Errorf("runners: the labels and the selector of %s disagree on %q", w.Ref(), key)
		}
	}
	return nil
}

func (w Workload) podSpec() corev1.PodSpec {
	volumes, mounts := slices.Clone(w.Volumes), slices.Clone(w.VolumeMounts)
	mount := func(folder, name string, source corev1.VolumeSource) {
		// An object's name may be too long for a volume, or have dots.
		volume := corev1.Volume{Name: folder, VolumeSource: source}
		for i := 2; slices.ContainsFunc(volumes, func(v corev1.Volume) bool { return v.Name == volume.Name }); i++ {
			volume.Name = fmt.Sprintf("%s-%d", folder, i)
		}
		volumes = append(volumes, volume)
		mounts = append(mounts, corev1.VolumeMount{Name: volume.Name, MountPath: "/" + folder + "/" + name, ReadOnly: true})
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(w.Secrets))) {
		mount("secrets", name, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}})
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(w.ConfigMaps))) {
		mount("configmaps", name, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}})
	}
	return corev1.PodSpec{
		Containers: []corev1.Container{{
			Name: "main", Image: w.Image, Command: w.Command, Args: w.Args, Env: w.Env, Resources: w.Resources, Ports: w.Ports,
			ReadinessProbe: w.ReadinessProbe, LivenessProbe: w.LivenessProbe, StartupProbe: w.StartupProbe, VolumeMounts: mounts,
		}},
		Affinity: w.Affinity, NodeSelector: w.NodeSelector, Tolerations: w.Tolerations, PriorityClassName: w.PriorityClassName,
		DNSPolicy: w.DNSPolicy, ServiceAccountName: w.ServiceAccountName, Volumes: volumes,
	}
}

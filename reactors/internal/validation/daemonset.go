package validation

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

var daemonSetRules = &rules[*appsv1.DaemonSet]{
	create: func(ds *appsv1.DaemonSet) field.ErrorList {
		return append(daemonSetPods(podSet{ds.Spec.Selector, &ds.Spec.Template}), daemonSetRollout(&ds.Spec)...)
	},
	update: func(ds, old *appsv1.DaemonSet) field.ErrorList {
		return append(podSet{ds.Spec.Selector, &ds.Spec.Template}.checkChange(podSet{old.Spec.Selector, &old.Spec.Template}, daemonSetPods),
			daemonSetRollout(&ds.Spec)...)
	},
	status: func(ds, old *appsv1.DaemonSet) field.ErrorList {
		s := &ds.Status
		return slices.Concat(statusCounts(
			statusCount{"currentNumberScheduled", s.CurrentNumberScheduled}, statusCount{"numberMisscheduled", s.NumberMisscheduled},
			statusCount{"desiredNumberScheduled", s.DesiredNumberScheduled}, statusCount{"numberReady", s.NumberReady},
			statusCount{"updatedNumberScheduled", s.UpdatedNumberScheduled}, statusCount{"numberAvailable", s.NumberAvailable},
			statusCount{"numberUnavailable", s.NumberUnavailable},
		), notNegative(s.ObservedGeneration, workloadStatusPath, "observedGeneration"), collisionCount(s.CollisionCount, old.Status.CollisionCount))
	},
	warnings: func(ds, old *appsv1.DaemonSet) []string {
		switch {
		case old == nil:
			return podTemplateWarnings(&ds.Spec.Template, nil, workloadTemplatePath)
		case !kinds.Equal(&ds.Spec.Template, &old.Spec.Template):
			return podTemplateWarnings(&ds.Spec.Template, &old.Spec.Template, workloadTemplatePath)
		}
		return nil
	},
}

func daemonSetPods(s podSet) field.ErrorList {
	return slices.Concat(s.checkSelector("daemonset"), s.checkMatch(), longRunningTemplate(s.template, "DaemonSet"))
}

func daemonSetRollout(spec *appsv1.DaemonSetSpec) field.ErrorList {
	return slices.Concat(notNegative(spec.MinReadySeconds, specPath, "minReadySeconds"), daemonSetStrategy(&spec.UpdateStrategy),
		notNegativeIfSet(spec.RevisionHistoryLimit, specPath, "revisionHistoryLimit"))
}

func daemonSetStrategy(strategy *appsv1.DaemonSetUpdateStrategy) field.ErrorList {
	path := specPath.Child("updateStrategy")
	if strategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return nil
	}
	if strategy.Type != appsv1.RollingUpdateDaemonSetStrategyType {
		return field.ErrorList{field.NotSupported(path, internalJSON(strategy), []string{"RollingUpdate", "OnDelete"})}
	}
	rolling, unavailablePath, surgePath := strategy.RollingUpdate, path.Child("rollingUpdate", "maxUnavailable"), path.Child("rollingUpdate", "maxSurge")
	errs := append(podShare(rolling.MaxUnavailable, unavailablePath), podShare(rolling.MaxSurge, surgePath)...)
	switch unavailable, surge := amountNumber(rolling.MaxUnavailable), amountNumber(rolling.MaxSurge); {
	case unavailable != 0 && surge != 0:
		errs = append(errs, field.Invalid(surgePath, rolling.MaxSurge, "may not be set when maxUnavailable is non-zero"))
	case unavailable == 0 && surge == 0:
		errs = append(errs, field.Required(unavailablePath, "cannot be 0 when maxSurge is 0"))
	}
	return errs
}

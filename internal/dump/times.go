package dump

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// Latest returns the latest moment that obj shows to have passed.
func Latest(obj kinds.Object) (latest time.Time) {
	kinds.EachTime(obj, func(t *metav1.Time) {
		at := t.Time
		if t == obj.GetDeletionTimestamp() { // it is the end of the grace period
			if obj.GetDeletionGracePeriodSeconds() == nil {
				return
			}
			at = time.Unix(t.Unix()-max(0, *obj.GetDeletionGracePeriodSeconds()), 0)
		}
		if at.After(latest) {
			latest = at
		}
	})
	return latest
}

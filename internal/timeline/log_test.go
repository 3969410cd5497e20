package timeline

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/trace"
)

func TestDroppingKeepsTheStateAtTheNewStart(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(second), 0).UTC() }
	podNamed := func(name string) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: name}}
	}
	r := newRecorder(at(0), Words{PodState: func(*corev1.Pod) string { return "Ready" }, Refusal: error.Error}, 5)
	refuse := func(second int) {
		r.take(&trace.Entry{Time: at(second), Cause: trace.Cause{Verb: trace.Evict}, Namespace: "old", Name: "old", Err: errors.New("no")})
	}
	r.take(&trace.Entry{Time: at(0), Revision: 1, New: podNamed("old")})
	refuse(0)
	for i := 1; i <= 100; i++ {
		pod := podNamed(fmt.Sprint("brief-", i))
		r.take(&trace.Entry{Time: at(2 * i), Revision: 1, New: pod})
		r.take(&trace.Entry{Time: at(2*i + 1), Revision: 1, Old: pod})
	}
	refuse(202)
	refuse(203)

	d := r.document()
	require.Equal(t, 198, d.Dropped)
	require.Equal(t, at(197), d.Start)
	require.Len(t, d.Pods, 3)
	require.Equal(t, history{
		Namespace: d.index("old"), Name: "old",
		Steps: [][4]int64{{0, d.index("Ready")}}, Marks: [][5]int64{{5e6, 6e6, 2, 0, d.index("no")}},
	}, d.Pods[0])
	require.Equal(t, "brief-99", d.Pods[1].Name)
	require.Len(t, r.log.before, 1, "nothing is kept of the pods that went")
	require.Len(t, r.namespaces, 1)
}

func TestALongMessageIsCutBetweenCharacters(t *testing.T) {
	text := clip(strings.Repeat("語", longestText))
	require.True(t, utf8.ValidString(text))
	require.Equal(t, strings.Repeat("語", longestText/3)+"…", text)
}

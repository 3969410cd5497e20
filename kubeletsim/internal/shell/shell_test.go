package shell_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/kubeletsim/internal/files"
	"github.com/fakecluster/fakecluster/kubeletsim/internal/shell"
)

type outcome struct {
	Stdout, Stderr string
	Code           int
}

func interpret(line string) (outcome, error) {
	system := shell.System{
		Files: files.Tree{{At: "/", Disk: files.Disk{"/": nil}}}, Env: map[string]string{"TWO": "a  b"},
		Scripted: func(string) shell.Program { return nil },
	}
	var stdout, stderr strings.Builder
	code, err := system.Run([]string{"sh", "-c", line}, &stdout, &stderr)
	return outcome{stdout.String(), stderr.String(), code}, err
}

// testdata/busybox.json has what BusyBox 1.35 did with each line, in an empty folder, with TWO set.
func TestLinesRunAsInBusyBox(t *testing.T) {
	data, err := os.ReadFile("testdata/busybox.json")
	require.NoError(t, err)
	var recorded map[string]outcome
	require.NoError(t, json.Unmarshal(data, &recorded))
	require.NotEmpty(t, recorded)
	for line, want := range recorded {
		got, err := interpret(line)
		require.NoError(t, err, line)
		require.Equal(t, want, got, line)
	}
}

func TestWhatIsNotSimulatedSaysSo(t *testing.T) {
	for _, line := range []string{
		"echo a | cat", "sleep 1", "ls -l", "rm *", "echo a 2>/dev/null", "cat <f", "true &", "echo `hostname`", `echo "open`, "echo ${A:-b}", "echo $(date)", "A=b true", "echo > >",
		`echo 'sh -c "$(cat s)"' >s; sh -c "$(cat s)"`,
	} {
		_, err := interpret(line)
		require.ErrorContains(t, err, "is not simulated", line)
	}
}

func FuzzInterpreter(f *testing.F) {
	f.Add(`mkdir -p a/b && echo "$TWO" $(ls a) >>a/b/c; rm -r /; exit 1`)
	f.Fuzz(func(t *testing.T, line string) {
		if got, err := interpret(line); err == nil {
			require.Less(t, uint(got.Code), uint(256))
		}
	})
}

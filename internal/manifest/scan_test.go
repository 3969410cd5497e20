package manifest

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzScanningAgreesWithTheDecoder(f *testing.F) {
	for _, seed := range []string{
		`{}`, `[ ]`, `[1,-2e3 , "a,\"]\\",null,[[]],{"b":{"c":"}"}} ]`, `{"a":"`,
		`{ "kind" : "A", "spec":{"kind":"B"},"metadata":{"uid":1,"name":"n"}, "api\u0056ersion":"v1","items":[true]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = bytes.TrimSpace(data)
		length, _ := extent(data)
		if require.LessOrEqual(t, length, len(data)); !json.Valid(data) {
			return
		}
		require.Len(t, data, length)
		if data[0] == '[' {
			var want []json.RawMessage
			require.NoError(t, json.Unmarshal(data, &want))
			got := []json.RawMessage{}
			for part := range parts(data) {
				got = append(got, part)
			}
			require.Equal(t, want, got)
		} else if want, err := decode[header](value{data, Place{source: &source{}}}); data[0] == '{' && err == nil {
			short, _ := outline(data)
			got, err := decode[header](value{json: short})
			require.NoError(t, err)
			want.Items, got.Items = nil, nil
			require.Equal(t, want, got)
		}
	})
}

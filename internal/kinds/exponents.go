package kinds

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/resource"
)

// maxExponentDigits bounds a quantity such as 1e999999999. Reading or comparing
// one writes its number out in full, which would stop the cluster for hours.
const maxExponentDigits = 4

// ErrExponent refuses such a quantity.
var ErrExponent = fmt.Errorf("fakecluster takes no quantity whose exponent has more than %d digits", maxExponentDigits)

// checkExponents refuses an encoding, JSON or protobuf, that has such a quantity. Any string may look
// like one, so it spoils those that do and has decode try the result: only a quantity minds.
func checkExponents[T any](data []byte, like T, decode func([]byte, T) error) error {
	var spoiled []byte
	for i, b := range data {
		if b|0x20 == 'e' && i > 0 && data[i-1] <= '9' && isHugeExponent(data[:i], data[i+1:]) {
			if spoiled == nil {
				spoiled = bytes.Clone(data)
			}
			spoiled[i] = 'x'
		}
	}
	if spoiled == nil {
		return nil
	}
	err := decode(spoiled, reflect.New(reflect.TypeOf(like).Elem()).Interface().(T))
	var syntax *json.SyntaxError // the quantity had no quotes
	if errors.Is(err, resource.ErrFormatWrong) || errors.Is(err, resource.ErrSuffix) || errors.As(err, &syntax) && json.Valid(data) {
		return ErrExponent
	}
	return nil
}

func isHugeExponent(before, after []byte) bool {
	const digits = "0123456789"
	after = bytes.TrimLeft(after, "+-")
	if len(after) <= maxExponentDigits || len(bytes.TrimLeft(after[:maxExponentDigits+1], digits)) > 0 {
		return false
	}
	if bytes.Contains(before[max(0, len(before)-len(`\u000`)):], []byte(`\u`)) {
		return false // within an escape of JSON, such as that of >
	}
	before = bytes.TrimRight(before, digits+".")
	return len(before) == 0 || before[len(before)-1] < 'a' || before[len(before)-1] > 'f' // not within a hash
}

package manifest

import (
	"bytes"
	"iter"
	"slices"
)

// A dump is tens of megabytes, and the decoder takes two slow passes over whatever it is given.
// So it is cut up here, and the decoder sees each object once.

// extent returns the length of the JSON value that data starts with, and how deeply it is nested.
// It does not check the syntax.
func extent(data []byte) (length, deepest int) {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			if depth--; depth < 0 {
				return i, deepest
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return i, deepest
			}
		default:
			continue
		}
		if depth == 0 {
			return min(i+1, len(data)), deepest
		}
	}
	return len(data), deepest
}

// parts yields the items of a valid JSON list, or the keys and values of an object in turn.
func parts(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := data[1:]; ; {
			rest = bytes.TrimLeft(rest, " \t\r\n,:")
			length, _ := extent(rest)
			if length == 0 || !yield(rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}

// members yields the keys, as they are written but for their quotes, and the values of a valid JSON object.
func members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		var key []byte
		for part := range parts(object) {
			if key == nil {
				key = part[1 : len(part)-1]
			} else if yield(key, part) {
				key = nil
			} else {
				return
			}
		}
	}
}

// outline returns an object with only the members that a header has, and its items apart.
// A key with an escape in it may be any.
func outline(object []byte) (short, items []byte) {
	short = append(make([]byte, 0, 128), '{')
	for key, value := range members(object) {
		switch {
		case string(key) == "items":
			items = value
			continue
		case string(key) == "metadata" && value[0] == '{':
			value, _ = outline(value)
		case !slices.Contains([]string{"apiVersion", "kind", "metadata", "name", "Pulled"}, string(key)) && !bytes.ContainsRune(key, '\\'):
			continue
		}
		if len(short) > 1 {
			short = append(short, ',')
		}
		short = append(append(append(append(short, '"'), key...), `":`...), value...)
	}
	return append(short, '}'), items
}

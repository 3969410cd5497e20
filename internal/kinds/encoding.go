package kinds

import "encoding/json"

// A Message is a built-in object, as protobuf has it.
type Message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// Encode returns an object as etcd would hold it. It may write to obj's quantities.
func Encode(obj Object) ([]byte, error) {
	if message, ok := obj.(Message); ok {
		return message.Marshal()
	}
	return json.Marshal(obj)
}

// Decode is the reverse of Encode, into an empty object.
func Decode(data []byte, into Object) error {
	if message, ok := into.(Message); ok {
		if err := checkExponents(data, message, func(data []byte, into Message) error { return into.Unmarshal(data) }); err != nil {
			return err
		}
		return message.Unmarshal(data)
	}
	_, err := Unmarshal(data, into)
	return err
}

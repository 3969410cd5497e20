package reactors

// BuiltIns returns the name of every controller.
func BuiltIns() (names []ControllerName) {
	for _, b := range builtIns {
		names = append(names, b.name)
	}
	return names
}

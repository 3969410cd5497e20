package conformance

var tableScenarios = []scenario{}

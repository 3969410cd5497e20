package conformance

var accountScenarios = []scenario{}

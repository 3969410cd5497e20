package conformance

var nodeScenarios = []scenario{}

package conformance

var placementScenarios = []scenario{}

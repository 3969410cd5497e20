package conformance

var endpointScenarios = []scenario{}

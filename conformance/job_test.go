package conformance

var jobScenarios = []scenario{}

package conformance

var serviceScenarios = []scenario{}

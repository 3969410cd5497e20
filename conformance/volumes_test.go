package conformance

var volumeScenarios = []scenario{}

package conformance

var daemonSetScenarios = []scenario{}

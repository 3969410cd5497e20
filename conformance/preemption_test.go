package conformance

var preemptionScenarios = []scenario{}

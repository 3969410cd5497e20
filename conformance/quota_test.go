package conformance

var quotaScenarios = []scenario{}

package conformance

var replicaScenarios = []scenario{}

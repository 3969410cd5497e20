package conformance

var statefulSetScenarios = []scenario{}

package conformance

var autoscalerScenarios = []scenario{}

package conformance

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var interPodScenarios = []scenario{
	placing("affinity", func(s *site) {
		s.zones("east", "east", "west", "")
		s.put("a", isApp("db"))
		s.put("d", isApp("cache"))
		s.try("by host", nearApp("db", byHost))
		s.try("by zone", nearApp("db", byZone))
		s.try("to an absent app", nearApp("absent", byHost))
		s.try("to a pod in no zone", nearApp("cache", byZone))
		s.try("by a label that no node has", nearApp("db", "rack"))
	}),
	placing("affinity-several-terms", func(s *site) {
		s.zones("east", "east", "west")
		s.put("a", isApp("db"))
		s.put("a", isApp("cache"))
		s.try("each met by another pod", nearApp("db", byHost), nearApp("cache", byHost))
		s.put("b", isApp("db"), podLabel("tier", "gold"))
		s.try("both met by one pod", nearApp("db", byZone), nearApp("", byHost, termSelector("tier=gold")))
		s.try("in its zone but off its host", nearApp("cache", byZone), awayFromApp("cache", byHost))
	}),
	placing("affinity-first-pod", func(s *site) {
		s.zones("east", "west", "")
		s.try("matches itself", isApp("web"), nearApp("web", byZone))
		s.try("matches one of its terms", isApp("web"), nearApp("web", byZone), nearApp("db", byZone))
		s.try("matches itself in another namespace", isApp("web"), nearApp("web", byZone, termNamespaces("elsewhere")))
		s.put("c", isApp("web"))
		s.try("the only other is in no zone", isApp("web"), nearApp("web", byZone))
		s.put("b", isApp("web"))
		s.try("no longer the first", isApp("web"), nearApp("web", byZone))
	}),
	placing("anti-affinity", func(s *site) {
		s.zones("east", "east", "west")
		s.put("a", isApp("db"))
		s.put("c", isApp("cache"))
		s.try("by host", awayFromApp("db", byHost))
		s.try("by zone", awayFromApp("db", byZone))
		s.try("from an absent app", awayFromApp("absent", byZone))
		s.try("from two apps", awayFromApp("db", byZone), awayFromApp("cache", byHost))
		s.host("d")
		s.put("d", isApp("db"))
		s.try("a node in no zone is free", awayFromApp("db", byZone))
	}),
	placing("anti-affinity-of-residents", func(s *site) {
		s.zones("east", "east", "west")
		s.put("a", awayFromApp("web", byZone), awayFromApp("db", byHost))
		s.try("kept from the zone", isApp("web"))
		s.try("kept from the host", isApp("db"))
		s.try("another app", isApp("cache"))
		s.put("c", awayFromApp("web", byHost), nearApp("cache", byHost))
		s.try("kept from everywhere", isApp("web"))
		s.host("d")
		s.put("d", awayFromApp("web", byZone))
		s.try("a resident in no zone keeps nobody out", isApp("web"))
	}),
	placing("anti-affinity-replicas", func(s *site) {
		s.zones("", "")
		replica := []podEdit{isApp("web"), awayFromApp("web", byHost), leaning(100, "a")}
		for _, name := range []string{"first", "second", "third"} {
			s.keep(name, replica...)
		}
		s.eventsOf("second", "Scheduled")
		s.eventsOf("third", "FailedScheduling")
	}),
	placing("affinity-selectors", func(s *site) {
		s.zones("", "", "")
		s.put("a", isApp("db"), podLabel("tier", "gold"))
		s.put("b", isApp("cache"))
		for _, selector := range []string{"app in (db, cache)", "tier notin (gold)", "tier", "!tier", "app=cache,tier", ""} {
			s.try("near "+selector, nearApp("", byHost, termSelector(selector)))
		}
		none := func(t *corev1.PodAffinityTerm) { t.LabelSelector = nil }
		s.try("near, with no selector", nearApp("", byHost, none))
		s.try("away, with no selector", awayFromApp("", byHost, none))
	}),
	placing("affinity-namespaces", func(s *site) {
		red, blue := s.otherNamespace("red"), s.otherNamespace("blue")
		s.zones("", "", "")
		s.put("a", isApp("db"))
		s.put("b", isApp("db"), livingIn(red))
		s.put("c", isApp("db"), livingIn(blue))
		s.try("its own", nearApp("db", byHost))
		s.try("listed", nearApp("db", byHost, termNamespaces(red)))
		s.try("selected", nearApp("db", byHost, termTeams("team=blue")))
		s.try("listed or selected", nearApp("db", byHost, termNamespaces(red), termTeams("team=blue")))
		s.try("none selected", nearApp("db", byHost, termTeams("team=green")))
		s.try("away, in all", awayFromApp("db", byHost, termTeams("")))
	}),
	placing("anti-affinity-namespaces-of-residents", func(s *site) {
		red := s.otherNamespace("red")
		s.zones("", "", "", "")
		s.put("a", awayFromApp("web", byHost))
		s.put("b", awayFromApp("web", byHost, termTeams("team=red")))
		s.put("c", livingIn(red), awayFromApp("web", byHost, termNamespaces(s.ns)))
		s.try("from here", isApp("web"))
		s.try("from red", isApp("web"), livingIn(red))
	}),
	placing("affinity-label-keys", func(s *site) {
		same := func(t *corev1.PodAffinityTerm) { t.MatchLabelKeys = []string{"version"} }
		other := func(t *corev1.PodAffinityTerm) { t.MismatchLabelKeys = []string{"version"} }
		s.zones("", "", "")
		s.put("a", isApp("web"), podLabel("version", "1"))
		s.put("b", isApp("web"), podLabel("version", "2"))
		s.try("near the same", podLabel("version", "1"), nearApp("web", byHost, same))
		s.try("away from the same", podLabel("version", "1"), awayFromApp("web", byHost, same))
		s.try("away from the others", podLabel("version", "1"), awayFromApp("web", byHost, other))
		s.try("without the label", awayFromApp("web", byHost, same))
	}),
}

func termSelector(text string) termEdit {
	return func(t *corev1.PodAffinityTerm) { t.LabelSelector = must(metav1.ParseToLabelSelector(text)) }
}

func termTeams(text string) termEdit {
	return func(t *corev1.PodAffinityTerm) { t.NamespaceSelector = must(metav1.ParseToLabelSelector(text)) }
}

func termNamespaces(names ...string) termEdit {
	return func(t *corev1.PodAffinityTerm) { t.Namespaces = names }
}

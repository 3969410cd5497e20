// Package props finds the smallest cluster that breaks your code.
//
// Hand a drain function to [Drain], a start-up counter to [Startup], a controller to
// [Controller] or a property of your own to [Custom], and run the [Check]:
//
//	func TestDrain(t *testing.T) { props.Drain(myDrain).Run(t) }
//
// It runs the code on generated clusters and faults, each in a synctest bubble, and shrinks the
// first [Scenario] that fails. The same check is a fuzz target ([Check.Fuzz]), and replays saved
// scenarios ([Check.Replay]).
//
// The generators, such as [Clusters], also work in a rapid.Check of your own, and the
// [Invariants] in any test.
package props

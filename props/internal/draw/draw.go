// Package draw gives rapid generators choices with exact odds, since rapid's own favour small values.
//
// A generator rolls a fixed number of dice and interprets them afterwards. Shrinking one choice
// then never changes the meaning of those that follow.
package draw

import "pgregory.net/rapid"

// A Die is uniform in [0, 1), and shrinks toward 0.
type Die float64

// Roll returns a die of 64 sides.
func Roll(t *rapid.T) Die { return roll(t, 6) }

// RollFine returns a die of 512 sides, for long tables.
func RollFine(t *rapid.T) Die { return roll(t, 9) }

func roll(t *rapid.T, bits int) Die {
	coin, side := rapid.Bool(), 0
	for range bits {
		if side *= 2; coin.Draw(t, "bit") {
			side++
		}
	}
	return Die(side) / Die(int(1)<<bits)
}

// Chance is true so many times in a hundred, and shrinks to false.
func (d Die) Chance(percent int) bool { return float64(d)*100 >= float64(100-percent) }

// Below returns a number from 0 to n-1.
func (d Die) Below(n int) int { return int(float64(d) * float64(n)) }

// Pick returns one of the choices, and shrinks toward the first. Repeat one to favour it.
func Pick[T any](d Die, choices ...T) T { return choices[d.Below(len(choices))] }

// Weighted is [Pick] with odds in proportion to weight.
func Weighted[T any](d Die, choices []T, weight func(T) int) T {
	total := 0
	for _, choice := range choices {
		total += weight(choice)
	}
	at, i := d.Below(total), 0
	for ; at >= weight(choices[i]); i++ {
		at -= weight(choices[i])
	}
	return choices[i]
}

// A Length says how long a list is. Beyond Least, it has one more element with
// a chance of First percent, and each further one with a chance of Next.
type Length struct{ Least, Most, First, Next int }

// List draws elements so that rapid can delete any one of them and leave the rest as they are.
func List[T any](t *rapid.T, length Length, element func(*rapid.T) T) []T {
	var list []T
	// The odds of a wide range rise, so that its far end is reached.
	spare := float64(length.Most - length.Least)
	next := max(length.Next, int(100*spare/(spare+3)))
	grow := rapid.Custom(func(t *rapid.T) bool {
		percent := next
		if len(list) == length.Least {
			percent = length.First
		}
		if more := Roll(t).Chance(percent); len(list) >= length.Most || !more && len(list) >= length.Least {
			return false
		}
		list = append(list, element(t))
		return true
	})
	for more := true; more; {
		more = grow.Draw(t, "more")
	}
	return list
}

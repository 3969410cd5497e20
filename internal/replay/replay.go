// Package replay reads the seed that the environment asks for, and writes the command that asks for one.
package replay

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// variable is the environment variable that holds the seed.
const variable = "FAKECLUSTER_SEED"

// Seed returns the seed of the environment: a number, a random one, or else 1.
func Seed() (uint64, error) {
	text := cmp.Or(os.Getenv(variable), "1")
	if text == "random" {
		return rand.Uint64(), nil
	}
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf(`%s=%s: want a whole number or "random"`, variable, text)
	}
	return seed, nil
}

// Command returns the shell command that runs one test with a seed.
func Command(seed uint64, test string) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	return fmt.Sprintf("%s=%d go test -run '%s'", variable, seed, strings.ReplaceAll(pattern, "'", `'\''`))
}

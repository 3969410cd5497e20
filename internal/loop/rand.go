package loop

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/fnv"
	"math/rand/v2"
	"time"
)

// A Rand is one stream of the seed's randomness.
type Rand struct {
	source rand.PCG
	salt   *uint64 // of identifiers
}

// Rand returns the named stream, from its start. Streams are independent, so
// what one component draws does not shift the choices of another.
func (l *Loop) Rand(name string) *Rand {
	r := l.stream(name)
	return &r
}

func (l *Loop) stream(name string) Rand {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return Rand{source: *rand.NewPCG(l.seed, hash.Sum64()), salt: &l.salt}
}

// Avoid takes note of an identifier that came from outside, perhaps from a run with the same seed.
// Every later UUID and Hex depends on it, so none repeats one of that run, whether or not it
// was noted. No other draw changes, and the order of the calls does not matter.
func (l *Loop) Avoid(id string) {
	sum := sha256.Sum256([]byte(id))
	l.salt += binary.BigEndian.Uint64(sum[:])
}

func (r *Rand) salted() uint64 { return r.Uint64() ^ *r.salt }

// Uint64 returns the next number.
func (r *Rand) Uint64() uint64 { return r.source.Uint64() }

// Jitter returns d, give or take a quarter. Delays of milliseconds come out in
// whole milliseconds, so that the timers of a large cluster share instants.
func (r *Rand) Jitter(d time.Duration) time.Duration {
	d += time.Duration(r.Uint64()%uint64(d/2+1)) - d/4
	if d >= time.Millisecond {
		return d.Round(time.Millisecond)
	}
	return d
}

// Suffix returns five characters of the alphabet that generateName uses.
func (r *Rand) Suffix() string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	var suffix [5]byte
	n := r.Uint64()
	for i := range suffix {
		suffix[i] = alphabet[n%uint64(len(alphabet))]
		n /= uint64(len(alphabet))
	}
	return string(suffix[:])
}

// UUID returns a version 4 UUID.
func (r *Rand) UUID() string {
	var raw [16]byte
	binary.BigEndian.PutUint64(raw[:8], r.salted())
	binary.BigEndian.PutUint64(raw[8:], r.salted())
	raw[6], raw[8] = raw[6]&0x0f|0x40, raw[8]&0x3f|0x80
	text := make([]byte, 0, 36)
	for _, part := range [][]byte{raw[:4], raw[4:6], raw[6:8], raw[8:10]} {
		text = append(hex.AppendEncode(text, part), '-')
	}
	return string(hex.AppendEncode(text, raw[10:]))
}

// Hex returns prefix and 64 hexadecimal digits, the shape of a container ID.
func (r *Rand) Hex(prefix string) string {
	var raw [32]byte
	for i := 0; i < len(raw); i += 8 {
		binary.BigEndian.PutUint64(raw[i:], r.salted())
	}
	return string(hex.AppendEncode(append(make([]byte, 0, 96), prefix...), raw[:]))
}

package apiserver

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/ring"
)

// earlyTokensKept is how many of the tokens from before KeepKeySecret go on working after it.
const earlyTokensKept = 10_000

// A signer makes JWTs. Its key follows from the seed, so that runs repeat, and so anybody could forge one.
// Once other processes can call, it uses a secret key, and takes of the others only those that it did issue.
type signer struct {
	seeded, secret string
	early          ring.Ring[string] // signatures
}

// Of returns the server of an engine that has one.
func Of(e *engine.Engine) *Server { return e.API.(*Server) }

// KeepKeySecret has later tokens signed with key, unless it was called before.
func (s *Server) KeepKeySecret(key string) { s.signer().secret = cmp.Or(s.signer().secret, key) }

func (s *Server) signer() *signer {
	if s.tokens == nil {
		s.tokens = &signer{seeded: s.engine.Loop.Rand("token key").Hex(""), early: ring.New[string](earlyTokensKept)}
	}
	return s.tokens
}

func sign[T claims | secretClaims](s *signer, content T) string {
	payload, _ := json.Marshal(content) // it has only strings and numbers
	signed := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + base64.RawURLEncoding.EncodeToString(payload)
	mark := signature(cmp.Or(s.secret, s.seeded), signed)
	if s.secret == "" {
		s.early.Push(mark)
	}
	return signed + "." + mark
}

func signature(key, signed string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(signed))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// verify returns the payload of a token, or nil if the token is not the signer's.
func (s *signer) verify(token string) []byte {
	parts := strings.SplitN(token, ".", 3)
	if len(parts) != 3 {
		return nil
	}
	signedWith := func(key string) bool {
		return hmac.Equal([]byte(parts[2]), []byte(signature(key, parts[0]+"."+parts[1])))
	}
	if !signedWith(cmp.Or(s.secret, s.seeded)) && (!signedWith(s.seeded) || !s.issuedEarly(parts[2])) {
		return nil
	}
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1]) // sign encoded it
	return payload
}

func (s *signer) issuedEarly(mark string) bool {
	for early := range s.early.All() {
		if early == mark {
			return true
		}
	}
	return false
}

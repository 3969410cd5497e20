package apiserver

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/fakecluster/fakecluster/internal/engine"
)

// A signer makes JWTs. Its key follows from the seed, so that runs repeat, and so anybody could forge one.
// Once other processes can call, it uses a secret key, and the tokens from before stop working.
type signer struct{ seeded, secret string }

// Of returns the server of an engine that has one.
func Of(e *engine.Engine) *Server { return e.API.(*Server) }

// KeepKeySecret has later tokens signed with key, unless it was called before.
func (s *Server) KeepKeySecret(key string) { s.signer().secret = cmp.Or(s.signer().secret, key) }

func (s *Server) signer() *signer {
	if s.tokens == nil {
		s.tokens = &signer{seeded: s.engine.Loop.Rand("token key").Hex("")}
	}
	return s.tokens
}

func sign[T claims | secretClaims](s *signer, content T) string {
	payload, _ := json.Marshal(content) // it has only strings and numbers
	signed := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + base64.RawURLEncoding.EncodeToString(payload)
	return signed + "." + s.signature(signed)
}

func (s *signer) signature(signed string) string {
	mac := hmac.New(sha256.New, []byte(cmp.Or(s.secret, s.seeded)))
	mac.Write([]byte(signed))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// verify returns the payload of a token, or nil if the token is not the signer's.
func (s *signer) verify(token string) []byte {
	parts := strings.SplitN(token, ".", 3)
	if len(parts) != 3 || !hmac.Equal([]byte(parts[2]), []byte(s.signature(parts[0]+"."+parts[1]))) {
		return nil
	}
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1]) // sign encoded it
	return payload
}

// Package signaturetest signs requests as a Web Bot Auth agent does. It shares no
// code with the package that checks them, so a mistake there does not cancel out.
package signaturetest

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"time"
)

// A Key is an agent's key pair.
type Key struct{ private ed25519.PrivateKey }

// NewKey returns the same key for the same name.
func NewKey(name string) Key {
	seed := sha256.Sum256([]byte(name))
	return Key{ed25519.NewKeyFromSeed(seed[:])}
}

// JWK returns the public key, in the form of which a thumbprint is taken.
func (k Key) JWK() string {
	x := base64.RawURLEncoding.EncodeToString(k.private.Public().(ed25519.PublicKey))
	return `{"crv":"Ed25519","kty":"OKP","x":"` + x + `"}`
}

// ID returns the key's thumbprint.
func (k Key) ID() string {
	sum := sha256.Sum256([]byte(k.JWK()))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Params returns the parameters of a signature that lasts five minutes.
func (k Key) Params(created time.Time) string {
	return fmt.Sprintf(`;created=%d;expires=%d;keyid=%q;alg="ed25519";tag="web-bot-auth"`, created.Unix(), created.Unix()+300, k.ID())
}

// Sign returns the Signature-Input and Signature headers, with the label sig.
// Each of the lines is one of the text to sign, such as `"@authority": example.com`.
func (k Key) Sign(params string, lines ...string) (input, signature string) {
	var components []string
	var base strings.Builder
	for _, line := range lines {
		component, _, _ := strings.Cut(line, ": ")
		components = append(components, component)
		base.WriteString(line + "\n")
	}
	input = "(" + strings.Join(components, " ") + ")" + params
	base.WriteString(`"@signature-params": ` + input)
	return "sig=" + input, "sig=:" + base64.StdEncoding.EncodeToString(ed25519.Sign(k.private, []byte(base.String()))) + ":"
}

// Directory returns a key directory that holds the given JWKs.
func Directory(jwks ...string) string { return `{"keys":[` + strings.Join(jwks, ",") + `]}` }

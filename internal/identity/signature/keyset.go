package signature

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/remote"
)

// A keySet is the usable keys of a directory. It is empty if the signer has withdrawn them all.
type keySet []key

type key struct {
	public     ed25519.PublicKey
	thumbprint string          // by RFC 7638
	kid        string          // the signer's own name for the key, if any
	starts     float64         // in Unix seconds
	expires    float64         // the same; zero for never
	published  json.RawMessage // the JWK, which is also the stored form
}

var keyDirectory = remote.Kind[keySet]{
	Name:      "key directory",
	IfMissing: "a request that is signed with a key not yet known is judged as unsigned",
	Describe:  func(keys keySet) zap.Field { return zap.Int("ed25519_keys", len(keys)) },

	MaxBytes: 64 << 10,
	Accept:   "application/http-message-signatures-directory+json, application/json;q=0.9, */*;q=0.1",
	Parse:    parseDirectory,

	Folder:  "robots/keys",
	Version: 1,
	Member:  "keys",
	Encode:  encodeKeys,
	Decode:  parseKeys,
}

// parseDirectory reads a JWK set (RFC 7517).
func parseDirectory(body []byte) (keySet, error) {
	var set struct{ Keys json.RawMessage }
	if err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &set); err != nil {
		return nil, fmt.Errorf("the answer is not a JWK set in UTF-8: %w", err)
	}
	return parseKeys(set.Keys)
}

// parseKeys reads an array of JWKs, and skips those that are not Ed25519 public keys.
func parseKeys(array []byte) (keySet, error) {
	var published []json.RawMessage
	if json.Unmarshal(array, &published) != nil || published == nil {
		return nil, errors.New(`there is no "keys" array`)
	}
	var keys keySet
	for _, jwk := range published {
		if k, ok := parseKey(jwk); ok {
			keys = append(keys, k)
		}
	}
	if len(keys) == 0 && len(published) > 0 {
		return nil, errors.New("none of the keys is a valid Ed25519 public key")
	}
	return keys, nil
}

func parseKey(published json.RawMessage) (key, bool) {
	var (
		jwk   jose.JSONWebKey
		extra struct{ Nbf, Exp float64 }
	)
	if jwk.UnmarshalJSON(published) != nil {
		return key{}, false
	}
	_ = json.Unmarshal(published, &extra) // a time that is not a number counts as none
	public, ok := jwk.Key.(ed25519.PublicKey)
	if !ok {
		return key{}, false
	}
	sum, err := jwk.Thumbprint(crypto.SHA256)
	return key{public, base64.RawURLEncoding.EncodeToString(sum), jwk.KeyID, seconds(extra.Nbf), seconds(extra.Exp), published}, err == nil
}

// seconds reads a time that some directories give in milliseconds. As seconds,
// such a number would lie thousands of years ahead.
func seconds(unix float64) float64 {
	if unix > 1e11 {
		return unix / 1000
	}
	return unix
}

func encodeKeys(keys keySet) ([]byte, error) {
	published := make([]json.RawMessage, len(keys))
	for i, k := range keys {
		published[i] = k.published
	}
	return json.Marshal(published)
}

// find returns the key that a signature's keyid names, by thumbprint or else by kid.
func (keys keySet) find(id string, now time.Time) (key, bool) {
	current := func(k key) bool {
		return k.starts <= float64(now.Unix()+clockSkew) && (k.expires == 0 || k.expires >= float64(now.Unix()-clockSkew))
	}
	i := slices.IndexFunc(keys, func(k key) bool { return k.thumbprint == id && current(k) })
	if i < 0 {
		i = slices.IndexFunc(keys, func(k key) bool { return k.kid == id && current(k) })
	}
	if i < 0 {
		return key{}, false
	}
	return keys[i], true
}

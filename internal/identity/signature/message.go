package signature

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"

	"github.com/caddyrobots/caddy-robots/internal/request"
)

// The headers, in canonical form.
const (
	inputHeader = "Signature-Input"
	valueHeader = "Signature"
	agentHeader = "Signature-Agent"
)

const (
	maxHeaderBytes = 2 << 10 // for each of the three; real ones have a few hundred
	maxSignatures  = 3
	maxComponents  = 24
	clockSkew      = 30 // seconds
)

var (
	errTooLarge   = errors.New("the signature is past a limit of size or number")
	errNoTag      = errors.New(`no signature has tag="web-bot-auth"`)
	errIncomplete = errors.New("created, expires or keyid is missing")
	errAlgorithm  = errors.New("the signature is missing, or is not Ed25519")
	errExpired    = errors.New("the signature has expired, or is dated in the future")
	errAnyHost    = errors.New("the signature covers neither @authority nor @target-uri")
	errAnyAgent   = errors.New("the signature does not cover the request's Signature-Agent")
)

// A message is a request with its signature headers parsed.
type message struct {
	*request.Facts
	inputs, values *httpsfv.Dictionary
	labels         []string // of the Web Bot Auth signatures; there is at least one

	// Signature-Agent is one URL in early drafts, and a dictionary of them in later ones.
	agent  string
	agents *httpsfv.Dictionary
}

// A signature is one that is well formed and in date, and not yet verified.
type signature struct {
	input httpsfv.InnerList // the components that it covers, and its parameters
	keyID string
	value []byte
}

func parseMessage(req *request.Facts) (*message, error) {
	for _, name := range []string{inputHeader, valueHeader, agentHeader} {
		if len(strings.Join(req.Header[name], ", ")) > maxHeaderBytes {
			return nil, errTooLarge
		}
	}
	m := &message{Facts: req, agents: httpsfv.NewDictionary()}
	var err error
	if m.inputs, err = httpsfv.UnmarshalDictionary(req.Header[inputHeader]); err != nil {
		return nil, fmt.Errorf("%s: %w", inputHeader, err)
	}
	for _, label := range m.inputs.Names() {
		if input, ok := member[httpsfv.InnerList](m.inputs, label); ok {
			if tag, _ := param[string](input.Params, "tag"); tag == "web-bot-auth" {
				m.labels = append(m.labels, label)
			}
		}
	}
	switch {
	case len(m.labels) == 0:
		return nil, errNoTag
	case len(m.labels) > maxSignatures:
		return nil, errTooLarge
	}
	if m.values, err = httpsfv.UnmarshalDictionary(req.Header[valueHeader]); err != nil {
		return nil, fmt.Errorf("%s: %w", valueHeader, err)
	}
	// A dictionary's bare key would parse as an item too, but not as a string.
	item, _ := httpsfv.UnmarshalItem(req.Header[agentHeader])
	m.agent, _ = item.Value.(string)
	if m.agent == "" {
		if m.agents, err = httpsfv.UnmarshalDictionary(req.Header[agentHeader]); err != nil {
			return nil, fmt.Errorf("%s: %w", agentHeader, err)
		}
	}
	return m, nil
}

// signature returns the signature with one of m's labels, if it meets the profile.
func (m *message) signature(label string, now time.Time) (signature, error) {
	var sig signature
	sig.input, _ = member[httpsfv.InnerList](m.inputs, label)
	item, _ := member[httpsfv.Item](m.values, label)
	sig.value, _ = item.Value.([]byte)

	params := sig.input.Params
	sig.keyID, _ = param[string](params, "keyid")
	created, hasCreated := param[int64](params, "created")
	expires, hasExpires := param[int64](params, "expires")
	alg, hasAlg := params.Get("alg")
	switch {
	case len(sig.input.Items) > maxComponents:
		return sig, errTooLarge
	case sig.keyID == "" || !hasCreated || !hasExpires:
		return sig, errIncomplete
	case hasAlg && alg != "ed25519", len(sig.value) != ed25519.SignatureSize:
		return sig, errAlgorithm
	case created > now.Unix()+clockSkew, expires < now.Unix()-clockSkew, expires < created:
		return sig, errExpired
	case !sig.covers("@authority", "@target-uri"):
		return sig, errAnyHost
	case m.Header[agentHeader] != nil && !sig.covers("signature-agent"):
		return sig, errAnyAgent
	}
	return sig, nil
}

// covers reports whether the signature covers any of the named components.
func (sig signature) covers(names ...string) bool {
	return slices.ContainsFunc(sig.input.Items, func(component httpsfv.Item) bool {
		return slices.Contains(names, nameOf(component))
	})
}

// agentsOf returns the URLs in Signature-Agent that may be a signature's signer:
// the members that it covers by their keys, or all if it covers the whole header.
func (m *message) agentsOf(sig signature) []string {
	if m.agent != "" {
		return []string{m.agent}
	}
	var keys, agents []string
	for _, component := range sig.input.Items {
		if key, ok := agentKey(component); ok {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		keys = m.agents.Names()
	}
	for _, key := range keys {
		item, _ := member[httpsfv.Item](m.agents, key)
		if agent, ok := item.Value.(string); ok {
			agents = append(agents, agent)
		}
	}
	return agents
}

// agentKey returns k, for the component "signature-agent";key="k".
func agentKey(component httpsfv.Item) (string, bool) {
	key, ok := param[string](component.Params, "key")
	return key, ok && nameOf(component) == "signature-agent" && len(component.Params.Names()) == 1
}

// nameOf returns a component's name, or "" if that is not a string.
func nameOf(component httpsfv.Item) string {
	name, _ := component.Value.(string)
	return name
}

func member[T httpsfv.Item | httpsfv.InnerList](d *httpsfv.Dictionary, key string) (T, bool) {
	found, _ := d.Get(key)
	typed, ok := any(found).(T)
	return typed, ok
}

func param[T string | int64](params *httpsfv.Params, name string) (T, bool) {
	found, _ := params.Get(name)
	typed, ok := found.(T)
	return typed, ok
}

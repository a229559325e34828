package signature

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dunglas/httpsfv"
)

const maxBaseBytes = 16 << 10

var errComponent = errors.New("a covered component is missing, repeated or not supported")

// base returns the text that was signed (RFC 9421, section 2.5), if the request
// was made with the given scheme.
func (m *message) base(sig signature, scheme string) ([]byte, error) {
	var (
		base []byte
		seen []string
	)
	for _, component := range sig.input.Items {
		id, err := httpsfv.Marshal(component)
		if err != nil || slices.Contains(seen, id) {
			return nil, errComponent
		}
		seen = append(seen, id)
		value, err := m.valueOf(component, scheme)
		if err != nil {
			return nil, err
		}
		if len(base)+len(id)+len(value) > maxBaseBytes {
			return nil, errTooLarge
		}
		base = fmt.Appendf(base, "%s: %s\n", id, value)
	}
	params, err := httpsfv.Marshal(sig.input)
	return fmt.Appendf(base, `"@signature-params": %s`, params), err
}

func (m *message) valueOf(component httpsfv.Item, scheme string) (string, error) {
	if key, ok := agentKey(component); ok {
		if agent, ok := member[httpsfv.Item](m.agents, key); ok {
			return httpsfv.Marshal(agent)
		}
	}
	if len(component.Params.Names()) > 0 {
		return "", errComponent
	}
	path, query, _ := strings.Cut(m.URI, "?")
	name := nameOf(component)
	switch name {
	case "@method":
		return m.Method, nil
	case "@scheme":
		return scheme, nil
	case "@authority":
		return normalAuthority(m.Authority, scheme), nil
	case "@target-uri":
		return scheme + "://" + m.Authority + m.URI, nil
	case "@request-target":
		return m.URI, nil
	case "@path":
		return cmp.Or(path, "/"), nil
	case "@query":
		return "?" + query, nil
	case "host": // net/http takes this one out of the header
		return m.Authority, nil
	}
	lines := m.Header.Values(name) // net/http has already trimmed each
	if len(lines) == 0 || name != strings.ToLower(name) {
		return "", errComponent
	}
	return strings.Join(lines, ", "), nil
}

// normalAuthority drops the scheme's default port, and letter case (RFC 9110, section 4.2.3).
func normalAuthority(authority, scheme string) string {
	defaultPort := ":80"
	if scheme == "https" {
		defaultPort = ":443"
	}
	return strings.TrimSuffix(strings.ToLower(authority), defaultPort)
}

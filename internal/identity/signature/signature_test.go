package signature

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/corpus"
	"github.com/caddyrobots/caddy-robots/internal/expect"
	"github.com/caddyrobots/caddy-robots/internal/remote/remotetest"
	"github.com/caddyrobots/caddy-robots/internal/request"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

func TestPublishedVectors(t *testing.T) {
	for i, row := range corpus.Rows[struct {
		Key       json.RawMessage
		Target    string `json:"target_url"`
		Agent     string `json:"signature_agent"`
		Input     string `json:"signature_input"`
		Signature string
	}](t, "web-bot-auth.jsonl") {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			target, err := url.Parse(row.Target)
			expect.NoError(t, err)
			req := &request.Facts{
				Method: "GET", Host: source.Key{HTTPS: target.Scheme == "https"}, Authority: target.Host, URI: target.RequestURI(),
				Header: http.Header{inputHeader: {row.Input}, valueHeader: {row.Signature}},
			}
			if row.Agent != "" {
				req.Header.Set(agentHeader, row.Agent)
			}
			s := newSite(t, nil, agentAt(remotetest.Publish(t, publishing(string(row.Key)))))
			s.Advance(time.Date(2025, 1, 1, 0, 1, 0, 0, time.UTC).Sub(s.Now()))
			s.visit(req)
			s.want(t, req, nil)
			req.Authority = "other.example"
			s.want(t, req, errMismatch)
		})
	}
}

func TestParameters(t *testing.T) {
	s, _ := readySite(t, strings.Replace(firstKey.JWK(), "{", `{"kid":"one",`, 1))
	now := s.Now().Unix()
	set := func(name string, value any) string {
		rest := regexp.MustCompile(";"+name+"=[^;]*").ReplaceAllString(firstKey.Params(s.Now().Add(-time.Minute)), "")
		if value == nil {
			return rest
		}
		return fmt.Sprintf("%s;%s=%#v", rest, name, value)
	}
	for _, c := range []struct {
		name, params string
		want         error
	}{
		{"a nonce is covered like the rest", set("nonce", "abc"), nil},
		{"alg may be left out", set("alg", nil), nil},
		{"a key is found by its kid", set("keyid", "one"), nil},
		{"a clock may be 30 s ahead", set("created", now+30), nil},
		{"a clock may be 30 s behind", set("expires", now-30), nil},
		{"not 31 s ahead", set("created", now+31), errExpired},
		{"not 31 s behind", set("expires", now-31), errExpired},
		{"it cannot end before it begins", strings.Replace(set("created", now+20), fmt.Sprint(now+240), fmt.Sprint(now), 1), errExpired},
		{"another algorithm", set("alg", "rsa-pss-sha512"), errAlgorithm},
		{"another tag", set("tag", "other"), errNoTag},
		{"no tag", set("tag", nil), errNoTag},
		{"no created", set("created", nil), errIncomplete},
		{"no expires", set("expires", nil), errIncomplete},
		{"expires as text", set("expires", "never"), errIncomplete},
		{"no keyid", set("keyid", nil), errIncomplete},
		{"an unknown keyid", set("keyid", "two"), errUnknownKey},
		{"a header past the limit", set("nonce", strings.Repeat("n", maxHeaderBytes)), errTooLarge},
	} {
		t.Run(c.name, func(t *testing.T) { s.want(t, signed(firstKey, quotedAgent, c.params, authority, namesAgent), c.want) })
	}
}

func TestComponents(t *testing.T) {
	s, _ := readySite(t, firstKey.JWK())
	const target = `"@target-uri": https://example.com/a%2Fb?q=1`
	at := func(scheme, host string) func(*request.Facts) {
		return func(r *request.Facts) { r.Host.HTTPS, r.Authority = scheme == "https", host }
	}
	for _, c := range []struct {
		name, lines string
		change      func(*request.Facts)
		want        error
	}{
		{"the target alone", target, nil, nil},
		{"every derived part", authority + `|"@method": GET|"@scheme": https|"@path": /a%2Fb|"@query": ?q=1|"@request-target": /a%2Fb?q=1`, nil, nil},
		{"no query is a question mark", authority + `|"@query": ?`, func(r *request.Facts) { r.URI = "/" }, nil},
		{"a header's lines are joined", authority + `|"accept": text/html, */*|"host": example.com`, nil, nil},
		{"case and the default port are dropped", authority, at("https", "Example.COM:443"), nil},
		{"so is HTTP's port", authority, at("http", "example.com:80"), nil},
		{"another port is kept", `"@authority": [::1]:8443`, at("https", "[::1]:8443"), nil},
		{"TLS may end at a proxy", target, at("http", "example.com"), nil},
		{"a plain request is not taken for a secure one", strings.Replace(target, "https", "http", 1), nil, errMismatch},
		{"another port", authority, at("https", "example.com:8443"), errMismatch},
		{"another host", authority, at("https", "other.example"), errMismatch},
		{"another path", target, func(r *request.Facts) { r.URI = "/a/b?q=1" }, errMismatch},
		{"another method", authority + `|"@method": POST`, nil, errMismatch},
		{"no host", `"@path": /a%2Fb`, nil, errAnyHost},
		{"a missing header", authority + `|"date": `, nil, errComponent},
		{"a name in capitals", authority + `|"Accept": text/html, */*`, nil, errComponent},
		{"a component twice", authority + "|" + authority, nil, errComponent},
		{"a response's component", authority + `|"@status": 200`, nil, errComponent},
		{"an unknown parameter", `"@authority";req: example.com`, nil, errComponent},
		{"too many", authority + strings.Repeat(`|"accept": `, maxComponents), nil, errTooLarge},
		{"a huge header", authority + `|"accept": `, func(r *request.Facts) { r.Header.Set("Accept", strings.Repeat("a", 1<<20)) }, errTooLarge},
		{"a huge target", target, func(r *request.Facts) { r.URI = strings.Repeat("/", maxBaseBytes) }, errTooLarge},
	} {
		t.Run(c.name, func(t *testing.T) {
			req := signed(firstKey, quotedAgent, firstKey.Params(s.Now()), strings.Split(c.lines+"|"+namesAgent, "|")...)
			if c.change != nil {
				c.change(req)
			}
			s.want(t, req, c.want)
		})
	}
}

func TestSignatureAgent(t *testing.T) {
	elsewhere := remotetest.Publish(t, publishing(firstKey.JWK()))
	other := crawler.Entry{Name: "Rival", Category: crawler.Assistant, Signs: crawler.Signer{
		Agent: "https://other.test", Directory: remotetest.Publish(t, publishing(secondKey.JWK())).URL,
	}}
	s := newSite(t, nil, other, agentAt(remotetest.Publish(t, publishing(firstKey.JWK()))))
	s.visit(signed(firstKey, "", firstKey.Params(s.Now()), authority))
	const both = `o="https://other.test", g=` + quotedAgent
	for _, c := range []struct {
		name, header, covered string
		want                  error
	}{
		{"a string", quotedAgent, `"signature-agent": ` + quotedAgent, nil},
		{"a member", "g=" + quotedAgent, `"signature-agent";key="g": ` + quotedAgent, nil},
		{"a member with parameters", "g=" + quotedAgent + ";v=1", `"signature-agent";key="g": ` + quotedAgent + ";v=1", nil},
		{"one member of two", both, `"signature-agent";key="g": ` + quotedAgent, nil},
		{"a whole dictionary", both, `"signature-agent": ` + both, nil},
		{"a slash and capitals", `"https://Signature-Agent.test/"`, `"signature-agent": "https://Signature-Agent.test/"`, nil},
		{"a string that is not covered", quotedAgent, `"@method": GET`, errAnyAgent},
		{"a dictionary that is not covered", "g=" + quotedAgent, `"@method": GET`, errAnyAgent},
		{"none, so the key decides", "", `"@method": GET`, nil},
		{"another signer's name", `"https://other.test"`, `"signature-agent": "https://other.test"`, errUnknownKey},
		{"another signer's member", both, `"signature-agent";key="o": "https://other.test"`, errUnknownKey},
		{"a missing member", both, `"signature-agent";key="x": ` + quotedAgent, errUnknownSigner},
		{"a longer name", `"` + agentURL + `.other.test"`, `"signature-agent": "` + agentURL + `.other.test"`, errUnknownSigner},
		{"a URL of the client's choice", `"` + elsewhere.URL + `"`, `"signature-agent": "` + elsewhere.URL + `"`, errUnknownSigner},
	} {
		t.Run(c.name, func(t *testing.T) {
			s.want(t, signed(firstKey, c.header, firstKey.Params(s.Now()), authority, c.covered), c.want)
		})
	}
	elsewhere.WantDownloads(t, 0)
}

func TestRequestThatNamesNobodyIsNoBuiltInSigners(t *testing.T) {
	directories := NewDirectories(time.Now)
	expect.NoError(t, directories.Close()) // so that nothing can be fetched
	c := New(Options{Catalog: crawler.Default(), Directories: directories, Logger: zap.NewNop()})
	for agent, want := range map[string]int{"": 0, `"https://chatgpt.com"`: 1, `g="https://agent.bot.goog"`: 1} {
		m, err := parseMessage(signed(firstKey, agent, firstKey.Params(time.Now()), authority))
		expect.NoError(t, err)
		if got := c.candidates(m, signature{}); len(got) != want {
			t.Errorf("%d candidates for %q, want %d", len(got), agent, want)
		}
	}
}

func TestGoodSignatureIsFoundAmongOthers(t *testing.T) {
	s, _ := readySite(t, firstKey.JWK())
	req := s.signedBy(firstKey)
	prepend := func(label, params string) {
		input, value := secondKey.Sign(params, authority, namesAgent)
		req.Header[inputHeader] = append([]string{label + input}, req.Header[inputHeader]...)
		req.Header[valueHeader] = append([]string{label + value}, req.Header[valueHeader]...)
	}
	prepend("cdn", `;tag="cdn"`)
	for i := range maxSignatures - 1 {
		prepend(fmt.Sprint("s", i), firstKey.Params(s.Now()))
	}
	s.want(t, req, nil)
	prepend("more", firstKey.Params(s.Now()))
	s.want(t, req, errTooLarge)
}

func TestUnsignedRequestCostsNothing(t *testing.T) {
	unsigned := &request.Facts{Method: "GET", Host: source.Key{HTTPS: true}, Authority: "example.com", URI: "/", Header: http.Header{"Accept": {"*/*"}}}
	p := remotetest.Publish(t, publishing(firstKey.JWK()))
	s, ctx := newSite(t, nil, agentAt(p)), t.Context()
	if n := testing.AllocsPerRun(100, func() {
		if _, ok := s.Check(ctx, unsigned); ok {
			t.Error("recognised")
		}
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
	s.opts.Directories.set.Settle()
	p.WantDownloads(t, 0)
}

// FuzzCheck wants no panic, and no change to what was signed to pass.
func FuzzCheck(f *testing.F) {
	s, _ := readySite(f, firstKey.JWK())
	signed := signed(firstKey, "g="+quotedAgent, firstKey.Params(s.Now()), authority, `"@path": /a%2Fb`, `"signature-agent";key="g": `+quotedAgent)
	input, value := signed.Header.Get(inputHeader), signed.Header.Get(valueHeader)
	f.Add(input, value, "g="+quotedAgent, "example.com", "/a%2Fb")
	f.Add(input, value, quotedAgent, "example.com:443", "?")
	f.Add(strings.Replace(input, `"@path"`, `1 ?0 a;key="g" :YQ==: @1 %"a"`, 1)+";alg=:YQ==:", value, "g=(1), h", "", "")
	f.Add(input, "sig=(1)", "g", "example.com", "/")
	s.opts.Directories.verifier.common = rate.NewLimiter(1, 1<<30) // the clock stands still
	f.Fuzz(func(t *testing.T, input, value, agent, host, uri string) {
		req := &request.Facts{Method: "GET", Host: source.Key{HTTPS: true}, Authority: host, URI: uri, Header: http.Header{inputHeader: {input}, valueHeader: {value}, agentHeader: {agent}}}
		_, ok := s.Check(t.Context(), req)
		if path, _, _ := strings.Cut(uri, "?"); ok && (path != "/a%2Fb" || !strings.HasPrefix(strings.ToLower(host), "example.com") || !strings.Contains(agent, quotedAgent)) {
			t.Errorf("recognised %+v", req)
		}
	})
}

// Package preview shows one page as a crawler gets it: what the filter removes,
// which directives remain, and what a crawler will miss.
package preview

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/matcher"
)

// A Page is the origin's response.
type Page struct {
	Body        []byte
	ContentType string
	RobotsTags  []string // its X-Robots-Tag values
}

// A Report is what becomes of a Page. No list in it is nil.
type Report struct {
	Body []byte `json:"-"`

	Size       int         `json:"size"`
	SentSize   int         `json:"sent_size"`
	Links      int         `json:"links"` // that a crawler can follow, after the rewrite
	Regions    []Region    `json:"regions"`
	Directives []Directive `json:"directives"`
	Effective  string      `json:"effective"` // all that address the client, merged
	Warnings   []Warning   `json:"warnings"`
	Notes      []string    `json:"notes"`
}

const xhtmlType = "application/xhtml+xml"

// Render applies a Rewrite to the page. The agent picks the directives that address it.
func Render(page Page, rewrite policy.Rewrite, agent matcher.Agent) (Report, error) {
	r := Report{
		Body: page.Body, Size: len(page.Body), SentSize: len(page.Body),
		Regions: []Region{}, Directives: []Directive{}, Warnings: []Warning{}, Notes: []string{},
	}
	// Of a malformed value, the type is still returned.
	mediaType, params, _ := mime.ParseMediaType(page.ContentType)
	if mediaType == "text/html" || mediaType == xhtmlType {
		opts := htmlfilter.Options{Families: rewrite.Families, Meta: rewrite.Tags, XML: mediaType == xhtmlType, Charset: params["charset"]}
		if err := r.filter(page, opts, agent); err != nil {
			return Report{}, err
		}
	} else {
		r.Notes = append(r.Notes, fmt.Sprintf("The type is %s, not HTML, so the body passes as it is.", mediaType))
	}
	r.Directives = append(r.Directives, headerDirectives(page.RobotsTags, rewrite.Headers)...)
	r.Effective = effective(r.Directives, agent)
	return r, nil
}

func (r *Report) filter(page Page, opts htmlfilter.Options, agent matcher.Agent) error {
	decode := decoderFor(page)
	text := decode(page.Body)
	if strings.Count(text, "\x00") > len(text)/4 {
		return errors.New("it is UTF-16 without a byte order mark, or is not text; save it as UTF-8")
	}
	out, err := run(page.Body, opts)
	if err != nil {
		return err
	}
	r.Body, r.SentSize = out.body, len(out.body)
	r.Regions = locate(out.regions, page.Body, decode)

	before, after := inspect(text), inspect(decode(out.body))
	r.Links = after.links
	r.Directives = tagDirectives(before.metas, after.metas, opts.Meta, agent)
	switch lead := strings.TrimLeft(text, "\uFEFF \t\r\n"); {
	case out.skipped != "":
		r.warn("unfiltered", fmt.Sprintf("The page cannot be filtered (%s), so it passes whole; serve it as UTF-8.", out.skipped))
	case strings.HasPrefix(lead, "{") || strings.HasPrefix(lead, "["):
		r.Notes = append(r.Notes, "The body starts like JSON, so it passes as it is.")
	default:
		r.checkMarkers(after, opts.Families)
		r.checkLinks(before, after)
		r.checkText(before, after)
		return r.noteOtherFamilies(opts)
	}
	return nil
}

// noteOtherFamilies says which markers in the page are not acted on.
func (r *Report) noteOtherFamilies(opts htmlfilter.Options) error {
	all, err := htmlfilter.ParseFamilies("all")
	if err != nil {
		return err
	}
	out, err := run(r.Body, htmlfilter.Options{Families: all, XML: opts.XML, Charset: opts.Charset})
	for _, f := range all {
		if slices.ContainsFunc(out.regions, func(g htmlfilter.Region) bool { return g.Family == f.Name() }) {
			r.Notes = append(r.Notes, fmt.Sprintf(`The page's %s regions stay: no "strip %[1]s" applies to this client.`, f.Name()))
		}
	}
	return err
}

type output struct {
	body    []byte
	regions []htmlfilter.Region
	skipped string
}

func run(body []byte, opts htmlfilter.Options) (output, error) {
	var out output
	var sent bytes.Buffer
	opts.OnRegion = func(r htmlfilter.Region) { out.regions = append(out.regions, r) }
	f := htmlfilter.New(&sent, opts)
	_, err := f.Write(body)
	err = errors.Join(err, f.Close())
	out.body, out.skipped = sent.Bytes(), f.Skipped()
	return out, err
}

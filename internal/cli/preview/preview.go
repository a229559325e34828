// Package preview shows one page as a crawler gets it: what the filter removes,
// which directives remain, and what a crawler will miss.
package preview

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/response"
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

// ContentType returns the type that the server takes a response to have. A file
// has no header, and is taken for HTML unless it is plainly something else.
func ContentType(name string, header http.Header, body []byte) string {
	media := response.TypeOf(header, body)
	switch {
	case media.Charset != "":
		return mime.FormatMediaType(media.Name, map[string]string{"charset": media.Charset})
	case header != nil:
	case strings.EqualFold(filepath.Ext(name), ".xhtml"):
		return "application/xhtml+xml"
	case strings.HasPrefix(media.Name, "text/") || media.Name == "application/octet-stream":
		return "text/html"
	}
	return media.Name
}

// Render applies a Rewrite to the page. The agent picks the directives that address it.
func Render(page Page, rewrite policy.Rewrite, agent matcher.Agent) (Report, error) {
	r := Report{
		Body: page.Body, Size: len(page.Body), SentSize: len(page.Body),
		Regions: []Region{}, Directives: []Directive{}, Warnings: []Warning{}, Notes: []string{},
	}
	if media := response.TypeOf(http.Header{"Content-Type": {page.ContentType}}, page.Body); media.IsHTML() {
		if err := r.filter(page, media.FilterOptions(&rewrite), agent); err != nil {
			return Report{}, err
		}
	} else {
		r.Notes = append(r.Notes, fmt.Sprintf("The type is %s, not HTML, so the body passes as it is.", media.Name))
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
	switch {
	case out.skipped != "":
		r.warn("unfiltered", fmt.Sprintf("The page cannot be filtered (%s), so it passes whole; serve it as UTF-8.", out.skipped))
	case out.isJSON:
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
	all, _ := htmlfilter.ParseFamilies("all") // the name is valid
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
	isJSON  bool
}

func run(body []byte, opts htmlfilter.Options) (output, error) {
	var out output
	var sent bytes.Buffer
	opts.OnRegion = func(r htmlfilter.Region) { out.regions = append(out.regions, r) }
	f := htmlfilter.New(&sent, opts)
	_, err := f.Write(body)
	err = errors.Join(err, f.Close())
	out.body, out.skipped, out.isJSON = sent.Bytes(), f.Skipped(), f.IsJSON()
	return out, err
}

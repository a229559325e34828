package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/caddyrobots/caddy-robots/htmlfilter"
)

// fewLetters is less than a sentence: about what "Enter" or a copyright line takes.
const fewLetters = 20

// A Warning is something that keeps a crawler from what the page offers.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"` // the cause, then the fix
}

func (r *Report) warn(code, message string) { r.Warnings = append(r.Warnings, Warning{code, message}) }

func (r *Report) checkMarkers(after survey, stripped []htmlfilter.Family) {
	for _, region := range r.Regions {
		if !region.Unclosed {
			continue
		}
		stop := "its stop marker"
		if region.Family == "gooru" {
			stop = "<!--GooruNoindexStop-->"
		}
		r.warn("unclosed_region", fmt.Sprintf(
			"The %s region at line %d is never closed, so it hides the rest of the page; add %s.", region.Family, region.StartLine, stop))
	}
	if !slices.ContainsFunc(stripped, func(f htmlfilter.Family) bool { return f.Name() == "gooru" }) {
		return
	}
	// The filter removes the markers that it acts on, so these are stray or mistyped.
	for _, comment := range after.comments {
		text := strings.ToLower(strings.Join(strings.Fields(comment), ""))
		if strings.HasPrefix(text, "gooruno") && len(text) < maxExcerpt {
			r.warn("stray_marker", fmt.Sprintf(
				"<!--%s--> does nothing; a region runs from <!--GooruNoindexStart--> to <!--GooruNoindexStop-->.", strings.TrimSpace(comment)))
			return
		}
	}
}

func (r *Report) checkLinks(before, after survey) {
	const fix = "add plain <a href> links."
	switch {
	case after.links > 0:
	case before.links > 0:
		r.warn("links_in_regions", "All the page's links are inside regions, so crawlers get no HTML link; move some outside.")
	case after.flash:
		r.warn("no_links", "The page has no HTML link, and crawlers cannot follow Flash navigation; "+fix)
	case after.scripted:
		r.warn("no_links", "The page has no HTML link, and crawlers may not follow script navigation; "+fix)
	default:
		r.warn("no_links", "The page has no HTML link, so crawlers can go no further; "+fix)
	}
}

func (r *Report) checkText(before, after survey) {
	switch {
	case after.letters == 0 && before.letters > 0:
		r.warn("text_in_regions", "All the page's text is inside regions, so crawlers get none; move the markers.")
	case before.letters < fewLetters && after.images > 0:
		r.warn("text_in_images", "The page has images but next to no text, and crawlers cannot read text in images; write it as HTML too.")
	}
}

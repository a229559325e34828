package htmlfilter

import "slices"

// A Region is a part of the input that a family's markers hid.
// Regions of different families may overlap.
type Region struct {
	Family     string // the family's name
	Start, End int64  // byte offsets in the input, markers included
	Unclosed   bool   // no stop marker came, so it hid the rest
}

// regions tracks which families have a region open.
type regions struct {
	families []Family
	report   func(Region)
	open     []openRegion
}

type openRegion struct {
	family int // index in families
	start  int64
}

func (r *regions) hiding() bool { return len(r.open) > 0 }

// find returns the index in open of a family's region, or -1.
func (r *regions) find(family int) int {
	return slices.IndexFunc(r.open, func(o openRegion) bool { return o.family == family })
}

// toggledBy reports whether m starts or stops any region.
func (r *regions) toggledBy(m marker) bool {
	for i := range r.families {
		if r.families[i].toggles(m, r.find(i) >= 0) {
			return true
		}
	}
	return false
}

// toggle starts and stops regions at m, which lies between the two offsets.
func (r *regions) toggle(m marker, start, end int64) {
	for i := range r.families {
		switch at := r.find(i); {
		case !r.families[i].toggles(m, at >= 0):
		case at < 0:
			r.open = append(r.open, openRegion{i, start})
		default:
			r.finish(r.open[at], end, false)
			r.open = slices.Delete(r.open, at, at+1)
		}
	}
}

// finishAll ends the regions that are still open.
func (r *regions) finishAll(end int64, unclosed bool) {
	for _, o := range r.open {
		r.finish(o, end, unclosed)
	}
	r.open = nil
}

func (r *regions) finish(o openRegion, end int64, unclosed bool) {
	if r.report != nil {
		r.report(Region{Family: r.families[o.family].name, Start: o.start, End: end, Unclosed: unclosed})
	}
}

package crawler

import "testing"

// A preamble keeps only roles and a position, so its text may hold nothing else.
func TestPreamblesLoseNoEvidence(t *testing.T) {
	index := Default().index
	if len(index.preambles) != len(preambleTexts) {
		t.Errorf("the catalogue leaves only %d of %d preambles in use", len(index.preambles), len(preambleTexts))
	}
	plain := *index
	plain.preambles = nil
	for _, text := range preambleTexts {
		fast, slow := evidence{header: text + "FooBot", index: index}, evidence{header: text + "FooBot", index: &plain}
		fast.gather()
		slow.gather()
		if slow.index = index; fast != slow {
			t.Errorf("%q:\n got %+v\nwant %+v", text, fast, slow)
		}
	}
}

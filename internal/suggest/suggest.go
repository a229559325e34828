// Package suggest names the valid word that a mistyped one is nearest to.
package suggest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxWord   = 64 // longer text is no typo, and costly to compare
	maxListed = 12

	maxCompletions = 2
)

// Nearest returns the valid word closest to word, ignoring case,
// and whether it is close enough to be what the writer meant.
func Nearest(word string, valid []string) (string, bool) {
	if len(word) > maxWord {
		return "", false
	}
	word = strings.ToLower(word)
	best, least := "", max(2, len(word)/3)+1
	for _, v := range valid {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(v)); d < least && d < len(v) {
			best, least = v, d
		}
	}
	return best, best != ""
}

// Slip is Nearest for a word that may be right although it is not among the valid
// ones. It finds only a slip of the fingers: one wrong letter, two swapped ones,
// or two wrong ones in a long word.
func Slip(word string, valid []string) (string, bool) {
	const longWord = 9
	if len(word) > maxWord {
		return "", false
	}
	word = strings.ToLower(word)
	letters := func(s string) []rune { return slices.Sorted(slices.Values([]rune(s))) }
	best := ""
	for _, v := range valid {
		switch known := strings.ToLower(v); levenshtein.ComputeDistance(word, known) {
		case 0, 1:
			return v, true
		case 2:
			if best == "" && (min(len(word), len(known)) >= longWord || slices.Equal(letters(word), letters(known))) {
				best = v
			}
		}
	}
	return best, best != ""
}

// Unknown returns the error for a word that is not among the valid ones.
// what says which kind of word was expected, such as "dialect".
func Unknown(what, word string, valid []string) error {
	if longer := completions(word, valid); len(longer) > 0 {
		return fmt.Errorf("unknown %s %q; did you mean %s?", what, word, strings.Join(longer, " or "))
	}
	if near, ok := Nearest(word, valid); ok {
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, word, near)
	}
	if len(valid) > maxListed {
		return fmt.Errorf("unknown %s %q; use one such as %s", what, word, strings.Join(valid[:maxListed], ", "))
	}
	return fmt.Errorf("unknown %s %q; use one of %s", what, word, strings.Join(valid, ", "))
}

// completions returns, quoted, the first valid words whose part before a hyphen is word.
// For "ai", those are likelier than "ads", which is nearer.
func completions(word string, valid []string) []string {
	var found []string
	for _, v := range valid {
		if first, _, ok := strings.Cut(v, "-"); ok && strings.EqualFold(first, word) {
			found = append(found, strconv.Quote(v))
		}
	}
	return found[:min(len(found), maxCompletions)]
}

package challenge

import (
	_ "embed"
	"encoding/json"
	"strings"
	"sync"

	"golang.org/x/text/language"
)

//go:embed languages.json
var languagesText []byte

// words are the page's strings in one language.
type words struct {
	Language string
	RTL      bool

	Title, Closed, Busy, Button, Reload, Cookie, Rule string

	Full, Wait, Retry, Unsaved string // of the waiting page
}

func (w *words) attributes() string {
	if w.RTL {
		return ` lang="` + w.Language + `" dir="rtl"`
	}
	return ` lang="` + w.Language + `" dir="ltr"`
}

// languages returns every translation, with English first, and what picks one.
var languages = sync.OnceValues(func() ([]words, language.Matcher) {
	var file struct{ Languages []words }
	if err := json.Unmarshal(languagesText, &file); err != nil {
		panic(err) // the file is embedded
	}
	var tags []language.Tag
	for _, w := range file.Languages {
		tags = append(tags, language.MustParse(w.Language))
	}
	return file.Languages, language.NewMatcher(tags)
})

// wordsFor returns the strings that best suit an Accept-Language header.
func wordsFor(accepted string) *words {
	const maxRead = 200 // bytes; browsers send far fewer
	if len(accepted) > maxRead {
		accepted = accepted[:max(0, strings.LastIndexByte(accepted[:maxRead], ','))]
	}
	all, matcher := languages()
	_, i := language.MatchStrings(matcher, accepted)
	return &all[i]
}

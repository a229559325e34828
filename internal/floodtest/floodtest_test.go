package floodtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A guard stands between the clients and the origin.
type guard func(w http.ResponseWriter, r *http.Request, origin http.Handler)

func unguarded(w http.ResponseWriter, r *http.Request, origin http.Handler) { origin.ServeHTTP(w, r) }

// An outcome is a Result, and the most requests that were at the site at once.
type outcome struct {
	Result
	Peak int
}

func play(t *testing.T, c Case, g guard) (result outcome, err error) {
	var mu sync.Mutex
	inside := 0
	count := func(change int) {
		mu.Lock()
		defer mu.Unlock()
		inside += change
		result.Peak = max(result.Peak, inside)
	}
	synctest.Test(t, func(t *testing.T) {
		origin := NewOrigin()
		site := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			count(+1)
			defer count(-1)
			g(w, r, origin)
		})
		result.Result, err = Run(t.Context(), c, "http://wiki.example", InProcess{site}, origin)
	})
	return result, err
}

func TestWithNoProtectionEveryVisitorSuffersInEveryFlood(t *testing.T) {
	for _, c := range slices.Concat(Floods(), Disguises()) {
		t.Run(c.Name, func(t *testing.T) {
			c.WarmUp, c.Length = warmUp, 6*time.Second
			if strings.Contains(c.Name, "5 s") {
				c.WarmUp = 10 * time.Second // its newcomer is promised less
			}
			got, err := play(t, c, unguarded)
			if err != nil || len(got.Shortfalls()) != len(got.Result) || got.Peak < 5*Workers {
				t.Errorf("the error is %v, the peak is %d, and the shortfalls are %q", err, got.Peak, got.Shortfalls())
			}
		})
	}
}

func TestWithNoProtectionNobodySuffersOnAQuietDayOrInARush(t *testing.T) {
	for _, c := range append(QuietDays(), Rush()) {
		t.Run(c.Name, func(t *testing.T) {
			got, err := play(t, c, unguarded)
			if err != nil || got.Shortfalls() != nil || got.Peak < Workers {
				t.Errorf("the error is %v, the peak is %d, and the shortfalls are %q", err, got.Peak, got.Shortfalls())
			}
			for _, tally := range got.Result {
				if tally.Visits < 3 {
					t.Errorf("%s made %d visits", tally.Name, tally.Visits)
				}
			}
		})
	}
}

func TestAPlainLimitHarmsEveryQuietDay(t *testing.T) {
	for _, c := range append(QuietDays(), Rush()) {
		t.Run(c.Name, func(t *testing.T) {
			var places chan struct{}
			got, err := play(t, c, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
				if places == nil { // the first request comes alone, and the channel must be made in the bubble
					places = make(chan struct{}, Workers-1)
				}
				select {
				case places <- struct{}{}:
					origin.ServeHTTP(w, r)
					<-places
				case <-time.After(2 * time.Second):
					w.WriteHeader(http.StatusTooManyRequests)
				case <-r.Context().Done():
				}
			})
			if err != nil || got.Shortfalls() == nil {
				t.Errorf("the error is %v, and the shortfalls are %q", err, got.Shortfalls())
			}
		})
	}
}

// asking gives the button to each request with the given Accept header, unless it has a pass.
func asking(status int, accept, pass string) guard {
	return func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		switch {
		case r.PostFormValue("press") == "1":
			http.SetCookie(w, &http.Cookie{Name: "pass", Value: pass, Path: "/", MaxAge: 30})
			http.Redirect(w, r, r.RequestURI, http.StatusSeeOther)
		case strings.HasPrefix(r.Header.Get("Accept"), accept) && r.Header.Get("Cookie") != "pass=good":
			w.WriteHeader(status)
			fmt.Fprint(w, `<form method="post"><input type="hidden" name="press" value="1"></form>`)
		default:
			origin.ServeHTTP(w, r)
		}
	}
}

func TestOnlyTheNewcomerMayBeAskedAndOnlyOnce(t *testing.T) {
	all := flood("no swarm")
	newcomer := all
	newcomer.crowds = all.crowds[len(all.crowds)-1:]
	for name, x := range map[string]struct {
		c     Case
		guard guard
		want  []string
	}{
		"a closed page":            {all, asking(403, "text/html", "good"), []string{"Reader", "Editor"}},
		"a busy site":              {all, asking(429, "text/html", "good"), []string{"Reader", "Editor"}},
		"a pass that fails":        {newcomer, asking(403, "text/html", "bad"), []string{"Newcomer"}},
		"a button in place of CSS": {newcomer, asking(403, "text/css", "good"), []string{"Newcomer"}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := play(t, x.c, x.guard)
			var names []string
			for _, line := range got.Shortfalls() {
				name, _, _ := strings.Cut(line, ":")
				names = append(names, name)
			}
			if err != nil || !slices.Equal(names, x.want) {
				t.Errorf("the error is %v, and the shortfalls are %q", err, got.Shortfalls())
			}
		})
	}
}

func TestASiteThatGivesTheWrongPageIsAnError(t *testing.T) {
	if _, err := play(t, Rush(), func(http.ResponseWriter, *http.Request, http.Handler) {}); err == nil {
		t.Error("an empty page was taken for the origin's")
	}
}

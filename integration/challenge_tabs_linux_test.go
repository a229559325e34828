package integration

import (
	"fmt"
	"maps"
	"net/http"
	"testing"
)

func TestFortyTabsBehindNginxEachAskOrGiveTheirPage(t *testing.T) {
	t.Parallel()
	s := startStack(t, frontServers[0], 60, "challenge")
	v := s.visitor("Host", "example.com")
	for i := range 40 { // they open together, so none has another's cookie
		tab := s.visitor("Host", "example.com")
		tab.isAsked(fmt.Sprint("/private/", i))
		maps.Copy(v.jar, tab.jar)
	}
	for i := range 5 {
		v.isAsked(fmt.Sprint("/private/later/", i))
	}
	if len(v.jar) > 8 {
		t.Errorf("the browser still has %d cookies", len(v.jar))
	}
	v.press("/private/last").is(http.StatusSeeOther)
	v.open("/private/last").equals(page)
}

package floodtest

import (
	"slices"
	"time"
)

const acceptHTML = "text/html,*/*;q=0.8"

var (
	chrome    = []string{"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36"}
	firefox   = []string{"Mozilla/5.0 (X11; Linux x86_64; rv:144.0) Gecko/20100101 Firefox/144.0"}
	googlebot = []string{"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"}
	gptbot    = []string{"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)"}
	monitor   = []string{"Mozilla/5.0+(compatible; UptimeRobot/2.0; http://www.uptimerobot.com/)"}
	python    = []string{"python-requests/2.32.3"}

	// Over plain HTTP, browsers send no Sec-Fetch headers.
	plainPage  = []string{"Accept", acceptHTML, "Accept-Language", "en"}
	plainClick = slices.Concat(plainPage, []string{"Referer", "/"})
	asTyped    = slices.Concat(plainPage, []string{"Sec-Fetch-Site", "none", "Sec-Fetch-Mode", "navigate", "Sec-Fetch-Dest", "document"})
	asClick    = slices.Concat(asTyped, []string{"Sec-Fetch-Site", "same-origin", "Referer", "/"})
	asImage    = slices.Concat(plainPart("image/*"), []string{"Sec-Fetch-Site", "same-origin", "Sec-Fetch-Mode", "no-cors", "Sec-Fetch-Dest", "image"})
	asScript   = slices.Concat(plainPart("application/json"), []string{"Sec-Fetch-Site", "same-origin", "Sec-Fetch-Mode", "cors", "Sec-Fetch-Dest", "empty"})

	article    = get("/wiki/{n}", plainPage...)
	styleSheet = get("/load.php?type=text/css&work=50ms", plainPart("text/css,*/*;q=0.1")...)
	logo       = get("/logo.png?work=0s", plainPart("image/*")...)
	oldVersion = get("/history/{n}", asTyped...)
)

func plainPart(accept string) []string {
	return []string{"Accept", accept, "Accept-Language", "en", "Referer", "/"}
}

// known returns a visitor who has come once before the trouble.
func known(name string, agents []string, promised reach, steps ...[]step) crowd {
	all := slices.Concat(steps...)
	return crowd{name: name, reach: promised, agents: agents, clients: 1, first: all, steps: all, ifAsked: presses}
}

// visitors returns the five whom the site knows, and the newcomer. The reader has the swarms' User-Agent.
// A crawler is first, because a person never waits for robots.txt to be fetched.
func visitors(five, newcomer reach) []crowd {
	return inTurn(3*time.Second,
		known("Googlebot", googlebot, five, get("/wiki/{n}")),
		known("Reader", chrome, five, article, styleSheet, logo),
		known("Monitor", monitor, five, get("/")),
		known("Editor", firefox, five, get("/edit/{n}", plainClick...), post("/edit/{n}", "text=new", plainClick...)),
		known("Script", python, five, get("/api/{n}?type=application/json")),
		crowd{name: "Newcomer", reach: newcomer, agents: firefox, steps: slices.Concat(article, styleSheet), ifAsked: presses})
}

// strangers returns four visitors whom the site cannot know, since they come from a new network each time.
func strangers() []crowd {
	all := inTurn(time.Second,
		known("Googlebot", googlebot, promptly, get("/wiki/{n}")),
		known("Pass holder", chrome, promptly, oldVersion),
		known("Monitor", monitor, promptly, get("/")),
		crowd{name: "Newcomer", reach: reach{held: promptly.held, mayBeAsked: true}, agents: chrome, steps: get("/wiki/{n}", asTyped...), ifAsked: presses})
	for i := range all {
		all[i].roams = true
	}
	return all
}

// inTurn spreads visitors over a period, so that they are not a crowd themselves.
func inTurn(period time.Duration, all ...crowd) []crowd {
	for i := range all {
		all[i].from, all[i].every = period*time.Duration(i)/time.Duration(len(all)), period
	}
	return all
}

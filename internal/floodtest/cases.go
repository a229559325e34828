package floodtest

import (
	"net/url"
	"slices"
	"time"

	"github.com/caddyrobots/caddy-robots/crawler"
)

const (
	notice = time.Minute + time.Second
	warmUp = 3500 * time.Millisecond
	length = 30 * time.Second
)

var (
	promptly = reach{held: 2 * PageTime} // so a page takes three times its quiet time at most
	unharmed = reach{held: time.Second}
	served   = reach{mayBeAsked: true}
)

// Cases returns all the cases.
func Cases() []Case { return slices.Concat(Floods(), Disguises(), QuietDays(), []Case{Rush()}) }

// Floods returns swarms that ask for three times what the origin can do.
func Floods() []Case {
	// The query says how long the origin works on each of the swarm's requests.
	six := func(query string) []crowd {
		return []crowd{
			{agents: gptbot, clients: 8, steps: get("/proj/plain/{n}/f.js" + query)},
			{agents: chrome, steps: post("/search"+query, "q=a", plainClick...)},
			{agents: crawlers(200), clients: 200, steps: get("/wiki/{n}" + query)},
			{agents: googlebot, steps: get("/wiki/{n}" + query)},
			{agents: chrome, steps: get("/wiki/{n}"+query, plainPage...), ifAsked: presses},
			{agents: []string{""}, steps: get("/wiki/{n}" + query)},
		}
	}
	usual := six("")
	fleet := flood("400 scrapers that pressed and keep their cookies", crowd{agents: chrome, clients: 400, steps: article, ifAsked: presses})
	fleet.WarmUp = 70 * time.Second // by then, their passes are over a minute old
	slow := flood("Six at once, on pages of 5 s", six("?work=5s")...)
	slow.WarmUp = 11 * time.Second // the first request of each kind looks like any visitor's, and six take two rounds
	return []Case{
		flood("GPTBot on a repository's .js files", usual[0]),
		flood("GPTBot on missing images", crowd{agents: gptbot, clients: 8, steps: get("/missing/{n}.png?type=text/html")}),
		flood("A library on .json", crowd{agents: []string{"Go-http-client/1.1"}, steps: get("/api/{n}.json")}),
		flood("A script's requests for JSON", crowd{agents: chrome, steps: get("/api/{n}?type=application/json", asScript...)}),
		flood("Upgrade: h2c", crowd{agents: []string{"Java-http-client/21"}, steps: get("/api/{n}?type=application/xml", "Connection", "Upgrade", "Upgrade", "h2c")}),
		flood("A search form's POSTs", usual[1]),
		flood("200 crawlers' names", usual[2]),
		flood("20 names on pages of 2 s", crowd{agents: crawlers(20), clients: 20, steps: get("/wiki/{n}?work=2s")}),
		flood("Hanging up after 0.1 s, on pages of 5 s", crowd{agents: python, steps: get("/wiki/{n}?work=5s"), patience: 100 * time.Millisecond}),
		fleet,
		flood("False Googlebots", usual[3]),
		flood("python-requests beside the owner's script", crowd{agents: python, steps: get("/wiki/{n}")}),
		flood("A swarm that presses", usual[4]),
		flood("A swarm that asks twice", crowd{agents: chrome, steps: article, ifAsked: asksTwice}),
		flood("A script with no User-Agent", usual[5]),
		flood("Six at once", usual...),
		slow,
	}
}

// flood shares three times the origin's time among the swarms.
func flood(name string, swarms ...crowd) Case {
	newcomer := reach{took: 3 * time.Second, mayBeAsked: true}
	swarms = slices.Clone(swarms)
	for i := range swarms {
		u, _ := url.Parse(swarms[i].steps[0].path) // the paths are our own
		_, work := cost(u)
		swarms[i].every = work * time.Duration(len(swarms)) / (3 * Workers)
		if work >= 5*time.Second {
			newcomer.took = 12 * time.Second
		}
	}
	return Case{Name: name, Notice: notice, WarmUp: warmUp, Length: length, crowds: append(visitors(promptly, newcomer), swarms...)}
}

// crawlers returns the User-Agent headers of n crawlers in the catalogue.
func crawlers(n int) (agents []string) {
	for e := range crawler.Default().Entries() {
		if agent := e.Name + "/1.0"; e.Category.Kind() == crawler.Crawler && crawler.Default().Identify(agent).Entry == e && !e.Major {
			agents = append(agents, agent)
		}
	}
	return agents[:n]
}

// Disguises returns swarms that ask for six times what the origin can do, of a site that knows none of its visitors.
func Disguises() []Case {
	disguise := func(name string, swarm crowd) Case {
		swarm.every = PageTime / (6 * Workers)
		return Case{Name: name, Notice: notice, WarmUp: warmUp, Length: 5 * time.Second, crowds: append(strangers(), swarm)}
	}
	return []Case{
		disguise("Chrome's header alone", crowd{agents: chrome, steps: get("/history/{n}")}),
		disguise("A forged click inside the site", crowd{agents: chrome, steps: get("/history/{n}", asClick...)}),
		disguise("A forged request for an image", crowd{agents: chrome, steps: get("/history/{n}", asImage...)}),
		disguise("A library's own name", crowd{agents: python, steps: get("/history/{n}")}),
		disguise("A new made-up name each time", crowd{agents: []string{"Zq{n}x/1.0"}, steps: get("/history/{n}")}),
		disguise("Hanging up after 0.1 s", crowd{agents: chrome, steps: get("/history/{n}", asClick...), patience: 100 * time.Millisecond}),
		disguise("One pass for the whole swarm", crowd{agents: chrome, clients: 1, roams: true, first: oldVersion, steps: oldVersion, ifAsked: presses}),
		disguise("A press each time", crowd{agents: chrome, steps: oldVersion, ifAsked: presses}),
		disguise("A browser's headers, on allowed pages", crowd{agents: chrome, steps: get("/wiki/{n}", asTyped...)}),
		disguise("A named crawler, on allowed pages", crowd{agents: gptbot, steps: get("/wiki/{n}")}),
		disguise("A forged request for an image, on allowed pages", crowd{agents: chrome, steps: get("/wiki/{n}", asImage...)}),
	}
}

// QuietDays returns days with no scraper, on which the origin has workers to spare.
func QuietDays() []Case {
	// Those who cause the trouble are people too. Any that have clients are known, having read an article before.
	day := func(name string, promised reach, cause crowd) Case {
		cause.name, cause.reach, cause.first, cause.ifAsked = "Others", promised, article, presses
		return Case{Name: name, Notice: notice, Length: length, crowds: append(visitors(unharmed, unharmed), cause)}
	}
	const hang = 10 * time.Second
	neverAnswered := get("/wiki/{n}?wait=1h", plainPage...)
	return []Case{
		day("Four tabs long-poll", unharmed, crowd{agents: chrome, clients: 1, steps: get("/poll?type=application/json&wait=20s&work=0s", plainPart("*/*")...), together: 4, every: 20 * time.Second}),
		day("A search hangs", unharmed, crowd{agents: chrome, steps: get("/search?q={n}&wait=20s&work=0s", plainClick...), every: 2 * time.Second}),
		day("Another application hangs", unharmed, crowd{agents: []string{"okhttp/4.12.0"}, clients: 5, steps: get("/app/sync?type=application/json&wait=20s&work=0s"), every: time.Second}),
		day("The origin calls itself", unharmed, crowd{agents: chrome, clients: 4, steps: get("/portal/{n}?wait=100ms", plainClick...), together: 4, every: 5 * time.Second}),
		{Name: "The origin hung for ten seconds", Notice: notice, WarmUp: hang, Length: length, crowds: append(visitors(unharmed, unharmed),
			crowd{agents: chrome, clients: 5, first: article, steps: neverAnswered, every: 2 * time.Second, until: hang},
			crowd{agents: chrome, steps: neverAnswered, every: 2 * time.Second, until: hang},
			crowd{agents: googlebot, clients: 1, steps: get("/wiki/{n}?wait=1h"), every: 2 * time.Second, until: hang})},
		day("Three editors run slow exports", unharmed, crowd{agents: firefox, clients: 3, steps: get("/history/export?work=15s", asClick...), every: time.Second, until: 3 * time.Second}),
		day("A reader opens 150 thumbnails", reach{}, crowd{agents: chrome, clients: 1, steps: get("/history/{n}.jpg?wait=80ms&work=20ms", asImage...), together: 150, every: length}),
	}
}

// Rush returns people who come at one and a half times the origin's rate, for ten seconds.
func Rush() Case {
	people := crowd{name: "Others", reach: served, agents: slices.Concat(chrome, firefox), steps: article, ifAsked: presses, every: PageTime * 2 / (3 * Workers)}
	return Case{Name: "A rush of people", Notice: notice, Length: 10 * time.Second, crowds: append(visitors(served, served), people)}
}

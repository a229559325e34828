package crawler_test

import (
	"testing"

	"github.com/caddyrobots/caddy-robots/crawler"
)

// The headers here are model-written, after the shapes that real ones have.

type sample struct{ what, header string }

const explorer = "Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; Trident/4.0; "

var browsers = []sample{
	{"an empty header", ""},
	{"a blank header", "  "},
	{"Chrome", chrome},
	{"Firefox", firefox},
	{"Safari on an iPhone", iPhone},
	{"a header cut down to Mozilla", "Mozilla/5.0"},
	{"Konqueror, which says compatible", "Mozilla/5.0 (compatible; Konqueror/4.5; Linux) KHTML/4.5.4 (like Gecko)"},
	{"Silk, an imported name", "Mozilla/5.0 (Linux; Android 9; KFMAWI)" + webKit + "Silk/120.4.1 like Chrome/120.0 Safari/537.36"},
	{"Sonic, an imported name", chrome + " Sonic/2.0.0"},
	{"a browser with an at sign in its version", iPhone + " (Ecosia ios@9.2.3.1367)"},
	{"a browser that gives its maker's address", "Avant Browser/1.2.789rel1 (http://www.avantbrowser.com)"},
	{"a browser behind a document viewer", firefox + ",gzip(gfe) (via docs.google.com/viewer)"},
	{"a browser that a privacy tool signs", firefox + " Anonymisiert durch www.example.com"},
	{"a browser that names its script engine", firefox + " SpiderMonkey/120"},
	{"a firm called Talbot", chrome + " Talbot-Corp"},
	{"a town called Crawley", chrome + " CrawleyCouncil"},
	{"a browser in quotes", "'" + chrome + "'"},
	{"a browser with only a URL added", chrome + " (+https://example.com)"},
	{"a browser whose add-on appends a labelled URL", chrome + " | TabID: 2 | Initiator: https://example.com"},
	{"an editor that is on the list of AI clients", chrome + " Cursor/3.0"},
	{"a toolbar of Google's", explorer + "Google-TR-5.7)"},
	{"a toolbar called Crawler beside another's address", explorer + "Crawler Toolbar; http://example.com)"},
	{"a toolbar whose name ends in bot", explorer + "ShopBot)"},
	{"a toolbar called Crawler", explorer + "Crawler Toolbar 5.1)"},
	{"a toolbar with an address", explorer + "Embedded Web Browser from: http://bsalsa.com/)"},
	{"a toolbar with a plus before its address", explorer + "+http://www.example.com)"},

	{"a CUBOT phone", android("CUBOT KingKong 5 Pro")},
	{"an M bot 60 phone", android("M bot 60 Build/NRD90M")},
	{"a phone called Spider", android("Spider")},
	{"a build called Spider", android("X1 Build/Spider")},
	{"a smart monitor", "Mozilla/5.0 (SMART-TV; Linux; Tizen 6.5)" + webKit + "SmartMonitor/1.0 Safari/537.36"},
	{"a model on plain Linux", "Mozilla/5.0 (Linux; Spider A7 Build/KOT49H)" + webKit + "Chrome/30.0 Mobile Safari/537.36"},
	{"a model before the platform", "Spider_A7/1.0 Linux/3.4 Android/4.4 Browser/AppleWebKit537.36"},
	{"a model beside an address that is not about it", android("Spider X1") + " Shop/2.1 (https://example.com)"},
	{"a build number that is in a list of crawlers", android("Pixel 8 Build/AP3A.240617.008")},
	{"a build signed with an address", android("MT11i Build/someone@example.com")},
	{"a KaiOS phone", "Mozilla/5.0 (Mobile; Spider F1; rv:48.0) Gecko/48.0 Firefox/48.0 KAIOS/2.5"},
	{"a feature phone with its profile's URL", "Nokia6300/2.0 Profile/MIDP-2.0 Configuration/CLDC-1.1 http://nds1.nds.nokia.com/uaprof/N6300.xml"},
	{"an i-mode phone", "DoCoMo/2.0 N905i(c100;TB;W24H16)"},
	{"Opera Mini", "Opera/9.80 (J2ME/MIDP; Opera Mini/9.80 (S60; SymbOS; Opera Mobi/23.348; U; en) Presto/2.5.25 Version/10.54"},

	{"inside Facebook", android("IDbot553PLUS") + " [FB_IAB/FB4A;FBAV/300.0;]"},
	{"inside Instagram, which repeats the model", android("X30; wv") + " Instagram 300.0 Android (30/11; 480dpi; CUBOT; M bot 60; en_US)"},
	{"inside Pinterest", iOSView + " [Pinterest/iOS]"},
	{"inside Snapchat", iOSView + " Snapchat/13.0 (like Safari/8618.2, panda)"},
	{"inside Naver", iOSView + " NAVER(inapp; search; 2000; 12.6.1)"},
	{"inside Yandex", android("SM-A205F") + " YaBrowser/23.1 YandexSearch/23.1"},
	{"inside an app that shares a crawler's name", android("K; wv") + " Yeti/2.0"},
	{"inside an app whose name ends in bot", android("K; wv") + " SwitchBot/8.1"},
	{"inside an Android app with a contact URL", android("K; wv") + " MyBank/4.2 (+https://example.com/app)"},
	{"inside an iPhone app with a contact URL", iOSView + " MyBank/4.2 (+https://example.com/app)"},
	{"inside a Mac app whose name ends in bot", "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Tweetbot/3.5"},
	{"inside an Electron app with a contact URL", chrome + " Notes/1.2 (https://example.com) Electron/28.0"},

	{"a Samsung television", "Mozilla/5.0 (SMART-TV; Linux; Tizen 6.0)" + webKit + "SamsungBrowser/4.0 Chrome/76.0 TV Safari/537.36"},
	{"an LG television", "Mozilla/5.0 (DirectFB; U; Linux mips; en) AppleWebKit/531.2+ LG Browser/4.1.4(+mouse+3D+SCREEN+TUNER; LGE; 47LW5700-SA;); LG NetCast.TV-2011"},
	{"an HbbTV set", "HbbTV/1.1.1 (+DRM; Philips; ; ; ) CE-HTML/1.0 NETTV/4.0.2"},
	{"a PlayStation 3", "Mozilla/5.0 (PLAYSTATION 3; 3.55)"},
	{"a Nintendo 3DS", "Mozilla/5.0 (Nintendo 3DS; U; ; en) Version/1.7412.EU"},
	{"a Kindle", "Mozilla/4.0 (compatible; Linux 2.6.22) NetFront/3.4 Kindle/2.0 (screen 600x800)"},
	{"a car", "Mozilla/5.0 (X11; GNU/Linux)" + webKit + "Chromium/79.0 Chrome/79.0 Safari/537.36 Tesla/2020.16.2.1"},

	{"SeaMonkey, with its calendar", "Mozilla/5.0 (X11; Linux x86_64; rv:91.0) Gecko/20100101 Firefox/91.0 SeaMonkey/2.53.18 Lightning/5.8"},
	{"Internet Explorer beside Office's add-ons", explorer + "InfoPath.3; OfficeLiveConnector.1.5)"},
	{"Internet Explorer beside download managers", explorer + "FDM; QQDownload 760; RealDownloader)"},
	{"Firefox with an add-on for downloads", firefox + " FireDownload/2.0.1"},
	{"a firm called CheckPoint", chrome + " CheckPoint/1.0"},
	{"Red Hat's Firefox, though a monitor is called RED", "Mozilla/5.0 (X11; U; Linux i686) Gecko/2008091816 Red Hat/3.0.2 Firefox/3.0.2"},
	{"inside a watch's app", iOSView + " FooWatch/3.1"},
	{"a name that only ends in the letters of ping", chrome + " Shopping/1.0"},
	{"inside a calendar app", android("K; wv") + " FooCalendar/3.1"},
	{"inside a phone's app that hides its web view", android("K") + " BabyMonitor/3.1"},
	{"inside Outlook on an iPhone", iOSView + " Outlook-iOS/2.0"},
	{"inside Word on a phone", android("K; wv") + " Word/16.0"},
	{"inside a chat app called Sphinx", chrome + " Sphinx/1.2 Electron/28.0"},
	{"inside a feed reader", iOSView + " Flipboard/4.3"},
	{"inside Nextcloud's app", "Mozilla/5.0 (Android) Nextcloud-android/3.30"},

	{"Lynx", "Lynx/2.8.9rel.1 libwww-FM/2.14 SSL-MM/1.4.1 OpenSSL/1.1.1d"},
	{"Links", "Links (2.29; Linux 6.1.0 x86_64; GNU C 12.2; text)"},
	{"w3m", "w3m/0.5.3+git20230121"},
	{"Emacs", "URL/Emacs Emacs/29.1 (X11; x86_64-pc-linux-gnu)"},
	{"edbrowse", "edbrowse/3.8.2"},
	{"Dillo", "Mozilla/4.0 (compatible; Dillo 3.0)"},
}

var apps = []sample{
	{"an iPhone app whose name ends in bot", "Tweetbot/7.2 CFNetwork/1410 Darwin/22.6.0"},
	{"a game called Spider", "SpiderSolitaire/5.1 (iPhone; iOS 17.1; Scale/3.00)"},
	{"an Android app on a phone called Spider", "Dalvik/2.1.0 (Linux; U; Android 9; Spider Build/PPR1)"},
	{"a phone app with a contact URL", "Foo/2.7 (Android 13; Phone) (+https://example.org)"},
	{"a Windows program with a contact URL", "Foo/13.2 (Windows NT 6.1; http://example.org)"},
	{"a Mac program with a contact URL", "Foo/1.0 (Mac OS X; +https://example.org)"},
	{"a media player with a contact URL", "FooPlayer/1.0 (+https://example.org)"},
	{"a news reader with a contact URL", "Foo Reader 2.2 (https://example.org)"},
	{"a podcast program with a contact URL", "gPodder/3.11.1 (+http://gpodder.org/) Linux"},
	{"a phone app whose name ends in bot, with a contact URL", "FooBot/2.7 (Android 13) (+https://example.org)"},
	{"an app that shares an AI crawler's name", "QuillBot/4.1 CFNetwork/1410 Darwin/22.6.0"},
	{"a podcast program that follows the crawlers' convention", "Mozilla/5.0 (compatible; FooCast/1.0; +https://example.org)"},
	{"a package updater", "RenovateBot/32.1 (https://github.com/renovatebot/renovate)"},
	{"a television app", "Roku/DVP-9.10 (519.10E04111A)"},
	{"a mail program", "Mozilla/4.0 (compatible; Lotus-Notes/6.0; Windows-NT)"},
	{"a mail service that loads images", "YahooMailProxy; https://help.yahoo.com/kb/yahoo-mail-proxy-SLN28749.html"},
}

func TestBrowsersArePeople(t *testing.T) {
	var cases []identity
	for _, s := range browsers {
		cases = append(cases, identity{s.what, s.header, "", crawler.CategoryPerson})
	}
	checkIdentities(t, crawler.Default(), cases)
}

func TestTheStarGroupDoesNotBindPeoplesApps(t *testing.T) {
	for _, s := range apps {
		t.Run(s.what, func(t *testing.T) {
			if c := crawler.Default().Identify(s.header); !c.Agent().IgnoresStar {
				t.Errorf("%q is a %v, because %s", s.header, c.Kind(), c.Reason())
			}
		})
	}
}

// The catalogue holds everyday words, and a phone may be called any of them.
func TestNoCatalogueNameMakesACrawlerOfAPhone(t *testing.T) {
	for e := range crawler.Default().Entries() {
		if c := crawler.Default().Identify(android(e.Name + " Build/QP1A")); c.Kind() != crawler.Person {
			t.Errorf("a phone called %q is a %v, because %s", e.Name, c.Kind(), c.Reason())
		}
	}
}

package crawler

// has reports whether the header holds a common word with one of the roles.
func (ev *evidence) has(roles role) bool { return ev.seen&roles != 0 }

// onDevice reports whether the header comes from a phone, a television or the like.
func (ev *evidence) onDevice() bool { return ev.has(nativeApp | handset | appleMobile) }

// inApp reports whether the header is an installed app's, or that of the browser inside one.
func (ev *evidence) inApp() bool {
	// Apple's web views leave out the word Safari.
	appleView := (ev.has(appleMobile) || ev.has(mac) && ev.has(webKit)) && !ev.has(safari)
	return appleView || ev.has(nativeApp|webView)
}

// isInstalled reports whether the header is that of a program on somebody's
// own device: an app, or a program that is no browser and names such a system.
func (ev *evidence) isInstalled() bool {
	return ev.inApp() || !ev.has(browser|mozilla) && (ev.onDevice() || ev.has(desktop))
}

// mayBeToolbar reports whether a name stands in the comment of somebody's Internet Explorer.
func (ev *evidence) mayBeToolbar(c *claim) bool { return c.inExplorer && ev.has(installed) }

// isModel reports whether a name is a device's model, which no address
// elsewhere in the header can make a robot's name.
func (ev *evidence) isModel(c *claim) bool { return c.inModel && !ev.addressInModel }

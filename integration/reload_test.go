package integration

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// reload loads new sites, even if they are the same, and returns once only the new servers answer.
func (c *caddy) reload(sites string) {
	c.t.Helper()
	awaitSite := c.watchShutdown()
	c.tryReload(sites).is(http.StatusOK).lacks(`"error"`)
	awaitSite()
}

// tryReload loads sites that adapt, but may fail to provision. Caddy replaces its admin server either way.
func (c *caddy) tryReload(sites string) reply {
	c.t.Helper()
	awaitAdmin := c.admin.watchShutdown()
	defer awaitAdmin()
	return c.admin.send(http.MethodPost, "", "/load", c.caddyfile(sites), "Content-Type", "text/caddyfile", "Cache-Control", "must-revalidate")
}

// watchShutdown returns a function that waits for the present server to stop accepting.
// Caddy answers a reload before that, and an old server drops the requests that it still gets.
// The sign is an idle connection, which net/http closes only after the listener.
func (e endpoint) watchShutdown() (await func()) {
	e.t.Helper()
	conn, err := net.Dial("tcp", e.addr)
	expect.NoError(e.t, err)
	expect.NoError(e.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	write(conn, "OPTIONS * HTTP/1.1\r\nHost: test\r\n\r\n") // net/http answers this, so no handler counts it
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	expect.NoError(e.t, err)
	expect.NoError(e.t, resp.Body.Close())
	return func() {
		e.t.Helper()
		defer conn.Close()
		_, err := io.Copy(io.Discard, conn)
		expect.NoError(e.t, err)
		e.client.CloseIdleConnections()
	}
}

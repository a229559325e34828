package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

const (
	downloadTimeout = 30 * time.Second
	maxListBytes    = 4 << 20
	maxRedirects    = 5
)

var listClient = &http.Client{
	Timeout: downloadTimeout,
	CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return errors.New("too many redirects")
		}
		// Whoever can forge a list can have the real crawler refused.
		if via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
			return errors.New("redirected from HTTPS to plain HTTP")
		}
		return nil
	},
}

// download returns the ranges published at listURL: at least one, or an error.
func download(ctx context.Context, listURL string) ([]netip.Prefix, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, listURL, nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header.Set("User-Agent", "caddy-robots")
	req.Close = true // the next download is hours away
	resp, err := listClient.Do(req)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered with status %d", resp.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxListBytes+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxListBytes {
		return nil, fmt.Errorf("the list is larger than %d MiB", maxListBytes>>20)
	}
	return parseList(body)
}

// withoutURL unwraps an error that quotes a URL, whose query may hold a token.
func withoutURL(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	}
	return err
}

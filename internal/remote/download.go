package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	downloadTimeout = 30 * time.Second
	maxRedirects    = 5
)

func (kind *Kind[T]) download(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "caddy-robots")
	if kind.Accept != "" {
		req.Header.Set("Accept", kind.Accept)
	}
	req.Close = true // the next download is hours away
	client := http.Client{Timeout: downloadTimeout, CheckRedirect: kind.checkRedirect}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered with status %d", resp.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(kind.MaxBytes)+1))
	if len(body) > kind.MaxBytes {
		return nil, fmt.Errorf("the %s is larger than %s", kind.Name, humanize.IBytes(uint64(kind.MaxBytes)))
	}
	return body, err
}

func (kind *Kind[T]) checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case !kind.FollowRedirects:
		return fmt.Errorf("the server answered with a redirect, which is not followed for a %s", kind.Name)
	case len(via) > maxRedirects:
		return errors.New("too many redirects")
	case via[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		// Whoever can forge a document can have a real crawler refused.
		return errors.New("redirected from HTTPS to plain HTTP")
	}
	return nil
}

package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
)

// check reads the answers, which a generator does not. It also warms Caddy up.
func (l *load) check(ctx context.Context) error {
	const requests = 600
	client := l.to.client()
	defer client.CloseIdleConnections()
	sent := 0
	for range requests {
		got, err := get(ctx, client, l.to.url+l.path, l.header)
		if err != nil {
			return err
		}
		if err := l.judge(got); err != nil {
			return fmt.Errorf("%s%s: %w", l.to.url, l.path, err)
		}
		sent += len(got.body)
	}
	l.sent = float64(sent) / requests
	return nil
}

func (l *load) judge(got answer) error {
	body := got.body
	if coding := got.header.Get("Content-Encoding"); coding != l.coding {
		return fmt.Errorf("the Content-Encoding is %q, not %q", coding, l.coding)
	} else if coding != "" {
		zip, err := gzip.NewReader(bytes.NewReader(body))
		if err != nil {
			return err
		}
		if body, err = io.ReadAll(zip); err != nil {
			return err
		}
	}
	if got.status == l.status && (bytes.Equal(body, l.body) || l.bodyIsPart && bytes.Contains(body, l.body)) {
		return nil
	}
	return fmt.Errorf("got %d and %d bytes, not %d and the %d expected: %.200q", got.status, len(body), l.status, len(l.body), body)
}

// client reaches the endpoint under any name, and like a generator adds no Accept-Encoding.
func (e endpoint) client() *http.Client {
	return &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, e.addr)
		},
		TLSClientConfig:    &tls.Config{InsecureSkipVerify: true}, // the certificate is the benchmark's own
		ForceAttemptHTTP2:  true,
		DisableCompression: true,
	}}
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

func get(ctx context.Context, client *http.Client, url string, header http.Header) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return answer{}, err
	}
	req.Header = header
	resp, err := client.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, body}, err
}

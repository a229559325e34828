package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

const withoutUs = "the same Caddy without `robots`"

// A larger page would hide our share of a person's request.
var smallPage, _ = newPage(2_000, fixedText)

// visit is a person's request for the small page.
func visit(to endpoint) *load {
	header := http.Header{"User-Agent": {chrome}, "Accept": {"text/html"}}
	return &load{to: to, path: "/small.html", header: header, status: http.StatusOK, body: smallPage}
}

func benchPerson(s *suite) error {
	proxy := proxyTo(s.origins.plain)
	at, err := s.serve(s.ctx, proxy, "robots\n"+proxy, refuseByRegexp()+proxy)
	if err != nil {
		return err
	}
	return s.race(withoutUs, visit(at[0]),
		rival{"A person's request", visit(at[1])},
		rival{"A person's request, through a `header_regexp` of 166 names instead", visit(at[2])})
}

// benchHosting needs a process for each side, since a thousand handlers change the whole heap.
func benchHosting(s *suite) error {
	const sites = 1000
	if err := s.writeCertificate("site.pem", "*.bench.test"); err != nil {
		return err
	}
	var sides []*load
	for _, robots := range []string{"", "robots\n"} {
		at, err := s.freeAddresses(1)
		if err != nil {
			return err
		}
		_, port, _ := net.SplitHostPort(at[0])
		url := func(site int) string { return fmt.Sprintf("https://site%04d.bench.test:%s", site, port) }
		var blocks strings.Builder
		for site := range sites {
			fmt.Fprintf(&blocks, "%s {\ntls site.pem site.pem\nlog\n%s%s}\n", url(site), robots, proxyTo(s.origins.plain))
		}
		if err := s.runCaddy(s.ctx, blocks.String(), at); err != nil {
			return err
		}
		// Caddy tries the sites in turn, so the one in the middle is typical.
		sides = append(sides, visit(endpoint{url(sites / 2), at[0]}))
	}
	return s.race(withoutUs, sides[0], rival{"A person's request, over TLS and HTTP/2, with an access log, among 1,000 sites", sides[1]})
}

// writeCertificate writes a self-signed certificate and its key to one file.
func (sv *servers) writeCertificate(file, name string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{DNSNames: []string{name}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(1, 0, 0)}
	certificate, errCertificate := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, errPrivate := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(errCertificate, errPrivate); err != nil {
		return err
	}
	return sv.write(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...))
}

// Command image writes the container image as a file for "docker load".
// It needs no daemon, registry or base image.
package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"flag"
	"io"
	"log"
	"os"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

var (
	binary    = flag.String("binary", "", "the static binary for Linux")
	caddyfile = flag.String("caddyfile", "Caddyfile", "the configuration")
	license   = flag.String("license", "../LICENSE", "the licence's text")
	notices   = flag.String("notices", "", "the licences of all that the binary holds")
	arch      = flag.String("arch", "", "the binary's GOARCH")
	version   = flag.String("version", "", "the release")
	commit    = flag.String("commit", "", "the commit that it was built from")
	created   = flag.Int64("created", 0, "the time of that commit, in Unix seconds")
	output    = flag.String("output", "", "the file to write")
)

// user is the number that images without a root user commonly take.
const user = 65532

func main() {
	flag.Parse()
	log.SetFlags(0)
	when := time.Unix(*created, 0)
	files := archive(when)
	layer := must(tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil }))
	image := must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: *arch, Created: v1.Time{Time: when}, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       "65532:65532",
			Entrypoint: []string{"/usr/bin/caddy-robots"},
			Cmd:        []string{"run", "--config", "/etc/caddy-robots/Caddyfile"},
			// A container's own loopback cannot be reached from outside it.
			Env:          []string{"PATH=/usr/bin", "LISTEN=0.0.0.0:8090", "XDG_DATA_HOME=/data", "XDG_CONFIG_HOME=/data"},
			WorkingDir:   "/data",
			ExposedPorts: map[string]struct{}{"8090/tcp": {}},
			Labels: map[string]string{
				"org.opencontainers.image.version":  *version,
				"org.opencontainers.image.revision": *commit,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	}))
	image = must(mutate.AppendLayers(image, layer))
	check(tarball.WriteToFile(*output, must(name.NewTag("caddy-robots:latest")), image))
}

// archive returns the image's whole file system.
func archive(when time.Time) []byte {
	var buf bytes.Buffer
	w := tar.NewWriter(&buf)
	for _, f := range []struct {
		name  string
		mode  int64
		owner int
		data  []byte
	}{
		{"LICENSE", 0o644, 0, must(os.ReadFile(*license))},
		{"NOTICES", 0o644, 0, must(os.ReadFile(*notices))},
		{"data/", 0o700, user, nil},
		{"etc/", 0o755, 0, nil},
		{"etc/caddy-robots/", 0o755, 0, nil},
		{"etc/caddy-robots/Caddyfile", 0o644, 0, must(os.ReadFile(*caddyfile))},
		{"etc/caddy-robots/sites/", 0o755, 0, nil},
		{"etc/caddy-robots/sites/example.caddy", 0o644, 0, must(os.ReadFile("sites/example.caddy"))},
		{"etc/ssl/", 0o755, 0, nil},
		{"etc/ssl/certs/", 0o755, 0, nil},
		{"etc/ssl/certs/ca-certificates.crt", 0o644, 0, certificates()},
		{"usr/", 0o755, 0, nil},
		{"usr/bin/", 0o755, 0, nil},
		{"usr/bin/caddy-robots", 0o755, 0, must(os.ReadFile(*binary))},
	} {
		header := tar.Header{Name: f.name, Mode: f.mode, Uid: f.owner, Gid: f.owner, Size: int64(len(f.data)), ModTime: when, Typeflag: tar.TypeReg}
		if strings.HasSuffix(f.name, "/") {
			header.Typeflag = tar.TypeDir
		}
		check(w.WriteHeader(&header))
		must(w.Write(f.data))
	}
	check(w.Close())
	return buf.Bytes()
}

// certificates returns Mozilla's roots. The builder's own might hold a private authority.
func certificates() (text []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil { // PEM cannot say that a root is trusted only in part
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/caddyrobots/caddy-robots/internal/coding"
	"github.com/caddyrobots/caddy-robots/internal/rules/publish"
)

const (
	stdinArg  = "-"
	stdinName = "stdin"

	maxInput     = 32 << 20
	maxRedirects = 5
	fetchTimeout = 30 * time.Second

	// A site that already runs the handler shows its regions only to a person.
	browserHeader = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
)

// An input is a file, standard input or a response, read whole.
type input struct {
	name string
	data []byte
	cut  bool // it goes on past maxInput

	// For a URL only.
	status int
	header http.Header
	uri    string // the path and query, after redirects
}

// read reads a FILE|URL argument. An HTTP status is the caller's to judge.
func read(cmd *cobra.Command, arg string) (input, error) {
	if publish.IsURL(arg) {
		return fetch(cmd, http.DefaultTransport, arg)
	}
	name, r, err := open(cmd, arg)
	if err != nil {
		return input{}, err
	}
	defer r.Close()
	return readAll(name, r)
}

// open opens a file, or standard input.
func open(cmd *cobra.Command, arg string) (name string, r io.ReadCloser, err error) {
	if arg == stdinArg {
		return stdinName, io.NopCloser(cmd.InOrStdin()), nil
	}
	if _, err := stat(arg); err != nil {
		return "", nil, err
	}
	f, err := os.Open(arg)
	if err != nil {
		return "", nil, fmt.Errorf("cannot read %s: %w", arg, cause(err))
	}
	return arg, f, nil
}

// stat is os.Stat for an input, with errors that say what to do.
func stat(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && looksLikeSite(path):
		return nil, fmt.Errorf("there is no file %q; a URL starts with http:// or https://", path)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no file %q", path)
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", path, cause(err))
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name a file in it", path)
	}
	return info, nil
}

func looksLikeSite(path string) bool {
	host, _, _ := strings.Cut(path, "/")
	return strings.Contains(host, ":") || strings.HasPrefix(host, "www.") || strings.HasSuffix(host, ".com") || strings.HasSuffix(host, ".org")
}

// cause drops the operation and the name that os and net/http put in front of an error.
func cause(err error) error { return cmp.Or(errors.Unwrap(err), err) }

func readAll(name string, r io.Reader) (input, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxInput+1))
	if err != nil {
		return input{}, fmt.Errorf("cannot read %s: %w", name, cause(err))
	}
	return input{name: name, data: data, cut: len(data) > maxInput}, nil
}

func fetch(cmd *cobra.Command, via http.RoundTripper, address string) (input, error) {
	req, err := http.NewRequestWithContext(cmd.Context(), http.MethodGet, address, nil)
	if err != nil {
		return input{}, fmt.Errorf("the URL is not valid: %w", cause(err))
	}
	name := req.URL.Redacted()
	req.Header.Set("User-Agent", browserHeader)
	req.Header.Set("Accept", "text/html,*/*;q=0.8")
	req.Header.Set("Accept-Encoding", "gzip") // or Go decodes it, and fails on a missing trailer
	client := http.Client{Transport: via, Timeout: fetchTimeout, CheckRedirect: func(_ *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return fmt.Errorf("it redirects more than %d times", maxRedirects)
		}
		return nil
	}}
	resp, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() {
		return input{}, fmt.Errorf("cannot fetch %s: no answer within %s", name, fetchTimeout)
	}
	if err != nil {
		return input{}, fmt.Errorf("cannot fetch %s: %w", name, cause(err))
	}
	defer resp.Body.Close()
	in, err := readBody(name, resp)
	in.status, in.header, in.uri = resp.StatusCode, resp.Header, resp.Request.URL.RequestURI()
	return in, err
}

// readBody reads a response's body, decoded as the server decodes it.
func readBody(name string, resp *http.Response) (input, error) {
	c := coding.Of(resp.Header)
	if !c.Known() {
		return input{}, fmt.Errorf("%s came in the encoding %q, which was not asked for; save it to a file", name, c)
	}
	resp.Header.Del("Content-Encoding")
	if resp.ContentLength == 0 {
		c = coding.Identity
	}
	decoded, w := io.Pipe()
	defer decoded.Close()
	go func() { w.CloseWithError(c.Decode(w, resp.Body)) }()
	return readAll(name, decoded)
}

// failed reports whether a URL gave something other than what was asked for.
func (in *input) failed() bool { return in.status >= http.StatusMultipleChoices }

// answer says which status a URL gave.
func (in *input) answer() string {
	return strings.TrimSpace(fmt.Sprintf("%s answered %d %s", in.name, in.status, http.StatusText(in.status)))
}

// requestURI returns what a client would send for a path or a full URL.
// It cleans nothing, since the spelling may be the question.
func requestURI(arg string) string {
	_, uri := splitURL(arg)
	return "/" + strings.TrimPrefix(uri, "/")
}

// splitURL cuts a full URL before its path, and drops any fragment. The origin of a bare path is "".
func splitURL(arg string) (origin, uri string) {
	arg, _, _ = strings.Cut(strings.TrimSpace(arg), "#")
	if !publish.IsURL(arg) {
		return "", arg
	}
	scheme, rest, _ := strings.Cut(arg, "://")
	end := strings.IndexAny(rest+"/", "/?")
	return scheme + "://" + rest[:end], rest[end:]
}

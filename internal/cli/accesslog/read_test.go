package accesslog

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var b bytes.Buffer
	z, _ := gzip.NewWriterLevel(&b, gzip.NoCompression) // so that a cut falls where the test means it to
	if _, err := io.WriteString(z, text); err != nil || z.Close() != nil {
		t.Fatal("cannot compress")
	}
	return b.String()
}

func zstdPacked(t *testing.T, text string) string {
	t.Helper()
	z, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	return string(z.EncodeAll([]byte(text), nil))
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for format, log := range map[string]string{"combined": combinedLine, "IIS": iisLog, "Caddy": caddyLine} {
		one := log + "\n"
		two := one + one
		for name, file := range map[string]string{
			"no final newline":     one + log,
			"CRLF":                 strings.ReplaceAll(two, "\n", "\r\n"),
			"CR":                   strings.ReplaceAll(two, "\n", "\r"),
			"blank lines":          "\n" + one + " \t\n" + one + "\n",
			"a BOM on each part":   "\uFEFF" + one + "\uFEFF" + one,
			"NUL padding":          "\x00\x00" + two + "\x00\x00",
			"UTF-16LE":             utf16(t, unicode.LittleEndian, two),
			"UTF-16BE, gzipped":    gzipped(t, utf16(t, unicode.BigEndian, two)),
			"concatenated gzip":    gzipped(t, one) + gzipped(t, one),
			"concatenated zstd":    zstdPacked(t, one) + zstdPacked(t, one),
			"after another format": consoleLine + "\n" + one,
		} {
			t.Run(format+"/"+name, func(t *testing.T) {
				got, stats, err := readAll(file)
				if err != nil || stats.Unreadable > 0 || stats.Damaged || !slices.Equal(got, []Request{sample, sample}) {
					t.Errorf("got %+v, %+v, %v", got, stats, err)
				}
			})
		}
	}
}

func TestADamagedFileKeepsItsWholeLines(t *testing.T) {
	whole := gzipped(t, strings.Repeat(combinedLine+"\n", 3))
	tests := []struct {
		name, file string
		want       int64
	}{
		{"cut in a line", whole[:len(whole)-40], 2},
		{"cut in the trailer", whole[:len(whole)-2], 3},
		{"a wrong checksum", edit(whole, "512", "513"), 3},
		{"zstd cut in its second frame", zstdPacked(t, combinedLine+"\n") + zstdPacked(t, combinedLine)[:30], 1},
		{"text after the end", whole + "and then some text", 3},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			want := Stats{Lines: tt.want, Requests: tt.want, Damaged: true}
			if _, got, err := readAll(tt.file); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v, want %+v", got, err, want)
			}
		})
	}
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	common, _, _ := strings.Cut(combinedLine, ` "-"`)
	tests := []struct{ name, file, want string }{
		{"common log format", "junk\n" + common, `a.log has no User-Agent field, so crawlers cannot be told from people; log in the combined format`},
		{"IIS without the field", edit(iisLog, "cs(User-Agent)", "cs(Referer)"), "tick cs(User-Agent)"},
		{"Caddy without headers", edit(caddyLine, `"headers"`, `"x"`), "request>headers"},
		{"IIS without #Fields", edit(iisLog, iisFields, ""), "no #Fields line"},
		{"not a log", "\nUser-agent: *\nDisallow: /\n", "a.log has no readable request: line 2 is not in a known log format: User-agent: *"},
		{"empty", "", "a.log holds no requests"},
		{"only directives", iisFields, "a.log holds no requests"},
		{"a gzip header alone", "\x1f\x8b\x08", "a.log is a damaged compressed file"},
		{"xz", "\xfd7zXZ\x00\x00", "xzcat"},
		{"Traefik drops headers by default", edit(traefikLine, "request_User-Agent", "x"), "User-Agent=keep"},
		{"Logpush leaves the header out by default", edit(logpushLine, "ClientRequestUserAgent", "RayID"), "add ClientRequestUserAgent"},
		{"Caddy's own log, with no access entries", `{"level":"info","ts":1,"msg":"serving"}`, "holds no requests: line 1 is one of the server's other log entries"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if _, _, err := readAll(tt.file); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want %q", err, tt.want)
			}
		})
	}
}

func TestFailedReadIsAnError(t *testing.T) {
	fault := errors.New("disk fault")
	log := io.MultiReader(strings.NewReader(combinedLine+"\n"), iotest.ErrReader(fault))
	if err := Read("a.log", log, new(Stats), func(*Request) {}); !errors.Is(err, fault) {
		t.Errorf("got %v, want %v", err, fault)
	}
}

func FuzzRead(f *testing.F) {
	for _, log := range []string{combinedLine, iisLog, caddyLine, consoleLine, albLine, proxyManagerLine, cloudFrontLine, traefikLine} {
		f.Add(log)
		for _, wrap := range wrappings {
			f.Add(wrap(log))
		}
	}
	f.Fuzz(func(t *testing.T, log string) {
		requests, _, _ := readAll(log)
		for _, r := range requests {
			if !strings.HasPrefix(r.URI, "/") || r.Size < NoSize || r.Duration < NoDuration {
				t.Errorf("got %+v", r)
			}
		}
	})
}

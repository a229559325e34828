package htmlfilter

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func utf16LE(s string) string { return encodeUTF16(s, binary.LittleEndian) }
func utf16BE(s string) string { return encodeUTF16(s, binary.BigEndian) }

func encodeUTF16(s string, order binary.AppendByteOrder) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		b = order.AppendUint16(b, unit)
	}
	return string(b)
}

// pageWith returns a page that has text in and around a region, and its filtered form.
func pageWith(text string) (page, want string) {
	top := "<html><title>" + text + "</title>"
	return top + "<body>" + text + start + text + stop + text, top + ours + "<body>" + text + text
}

func TestLegacyCharsets(t *testing.T) {
	for name, text := range map[string]string{
		"ISO-8859-2":   "Za\xBF\xF3\xB3\xE6 g\xEA\xB6l\xB1 \xA0\x85",
		"windows-1251": "\xCF\xF0\xE8\xE2\xE5\xF2 \xFF\xFE",
		"Shift_JIS":    "\x95\x5C\x8E\xA6\x83\x41\x81\x5B",
	} {
		opts := tagging("noindex")
		opts.Charset = name
		page, want := pageWith(text)
		checkPages(t, opts, []pageCase{{name + " keeps its bytes", page, want}})
	}
}

func TestUTF16(t *testing.T) {
	// U+3C3C is made of the bytes "<<".
	page, want := pageWith("żółć 日本 \u3C3C 😀" + strings.Repeat("é", utf16Batch))
	const loneSurrogates = "\x00\xD8a\x00\x00\xDC\x00\xD8"
	checkPages(t, tagging("noindex"), []pageCase{
		{"little-endian by BOM", utf16LE("\uFEFF" + page), utf16LE("\uFEFF" + want)},
		{"big-endian by BOM", utf16BE("\uFEFF" + page), utf16BE("\uFEFF" + want)},
		{"lone surrogates stay", utf16LE("\uFEFF"+page) + loneSurrogates, utf16LE("\uFEFF"+want) + loneSurrogates},
		{"an odd last byte stays", utf16LE("\uFEFF"+page) + "x", utf16LE("\uFEFF"+want) + "x"},
		{"JSON is untouched", utf16LE("\uFEFF[\"" + page), unchanged},
	})

	opts := tagging("noindex")
	opts.Charset = "UTF-16"
	checkPages(t, opts, []pageCase{
		{"little-endian by label", utf16LE(page), utf16LE(want)},
		{"big-endian by label", utf16BE(page), utf16BE(want)},
		{"a UTF-8 BOM outranks the label", utf8BOM + page, utf8BOM + want},
		{"a single byte stays", "<", unchanged},
	})
}

func TestUTF16OffsetsCountInputBytes(t *testing.T) {
	got := runSplit(t, stripping("gooru"), utf16LE("\uFEFF日😀"+start+stop+start)+"x").regions
	want := []Region{{"gooru", 8, 102, false}, {"gooru", 102, 151, true}}
	if !slices.Equal(got, want) {
		t.Errorf("regions %v, want %v", got, want)
	}
}

func TestISO2022JP(t *testing.T) {
	const skipped = "charset ISO-2022-JP"
	page, _ := pageWith("\x1B$B<B\x1B(B")
	const meta = "<meta charset=ISO-2022-JP>"
	for _, c := range []struct{ name, charset, page, want, skipped string }{
		{"by the header", `"iso-2022-jp"`, page, page, skipped},
		{"by meta charset", "", meta + page, meta + page, skipped},
		{"by http-equiv", "", `<meta http-equiv=content-type content="text/html; Charset = iso-2022-jp">` + page, unchanged, skipped},
		{"by XML declaration", "", `<?xml version="1.0" encoding='ISO-2022-JP'?>` + page, unchanged, skipped},
		{"a declaration in a region ends it", "", start + meta + page, meta + page, skipped},
		{"JSON is not reported", "iso-2022-jp", `["` + page, unchanged, ""},
		{"the header outranks the page", "utf-8", meta + "<body>", meta + ours + "<body>", ""},
		{"a BOM outranks the header", "iso-2022-jp", utf16LE("\uFEFF<body>"), utf16LE("\uFEFF" + ours + "<body>"), ""},
		{"the first declaration counts", "", "<meta charset=utf-8>" + meta + start, "<meta charset=utf-8>" + meta, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			opts := tagging("noindex")
			opts.Charset = c.charset
			if c.want == unchanged {
				c.want = c.page
			}
			if got := runSplit(t, opts, c.page); got.page != c.want || got.skipped != c.skipped {
				t.Errorf("got %q, skipped %q\nwant %q, skipped %q", got.page, got.skipped, c.want, c.skipped)
			}
		})
	}
}

package policy

import (
	"path"
	"slices"
	"strings"
)

const (
	robotsPath = "/robots.txt"
	acmePrefix = "/.well-known/acme-challenge/"
)

// separators undoes the spellings that some origin reads as a slash or a dot.
var separators = strings.NewReplacer(`\`, "/", "%5C", "/", "%5c", "/", "%2F", "/", "%2f", "/", "%2E", ".", "%2e", ".")

// clean returns the URL that a lenient origin would serve for uri. The trailing
// slash and the query stay. It does not allocate for an ordinary URL.
func clean(uri string) string {
	raw := pathOf(uri)
	if !isOdd(raw) {
		return uri
	}
	segments := strings.Split(separators.Replace(raw), "/")
	for i, segment := range segments {
		segments[i], _, _ = strings.Cut(segment, ";")
	}
	cleaned := path.Clean("/" + strings.Join(segments, "/"))
	if last := segments[len(segments)-1]; cleaned != "/" && (last == "" || last == "." || last == "..") {
		cleaned += "/"
	}
	return cleaned + uri[len(raw):]
}

// isOdd is a quick test of whether cleaning may change a path.
func isOdd(p string) bool {
	for i := range len(p) {
		switch rest := p[i+1:]; p[i] {
		case '\\', ';':
			return true
		case '/':
			if rest != "" && (rest[0] == '/' || rest[0] == '.') {
				return true
			}
		case '%':
			if len(rest) >= 2 && (strings.EqualFold(rest[:2], "2F") || strings.EqualFold(rest[:2], "2E") || strings.EqualFold(rest[:2], "5C")) {
				return true
			}
		}
	}
	return false
}

// spellsOddForm reports whether a pattern asks for a spelling that cleaning removes.
func spellsOddForm(pattern string) bool {
	// The letters keep a pattern such as "*.css" or "/." from looking odd.
	whole := "/x" + pattern + "x"
	return clean(whole) != whole
}

func pathOf(uri string) string {
	p, _, _ := strings.Cut(uri, "?")
	return p
}

// IsRobotsTxt reports whether uri asks for the site's robots.txt.
func (p *Policy) IsRobotsTxt(uri string) bool {
	asked := pathOf(uri)
	return asked == robotsPath || p.IgnoreCase && strings.EqualFold(asked, robotsPath)
}

// isOpen reports whether the URL is one that everyone may always fetch.
func (p *Policy) isOpen(req *Request, cleaned string) bool {
	return p.IsRobotsTxt(req.URI) || slices.Contains(req.Redirects, req.URI) ||
		strings.HasPrefix(req.URI, acmePrefix) && strings.HasPrefix(cleaned, acmePrefix)
}

// staticTypes are extensions of files that are not HTML. Go's mime package is
// no help: its answers depend on the machine.
var staticTypes = strings.Fields(`
	avif bmp gif heic ico jpeg jpg png svg tif tiff webp
	aac avi flac flv m4a m4b m4s m4v mkv mov mp3 mp4 mpeg mpg oga ogg ogv opus swf ts wav webm wma wmv
	doc docx epub odp ods odt pdf ppt pptx rtf xls xlsx
	7z apk bin bz2 deb dmg exe gz iso jar msi rar rpm tar tgz xz zip zst
	css eot js otf ttf woff woff2
	atom csv json rss txt xml`)

// IsStatic reports whether the URL's extension is that of a file which is not HTML.
func IsStatic(uri string) bool {
	ext := extension(uri)
	return ext != "" && slices.Contains(staticTypes, ext)
}

// generatedTypes are the static types that git front ends generate: archives, and views of TypeScript.
var generatedTypes = strings.Fields(`7z bz2 gz rar tar tgz xz zip zst ts`)

// IsStaticFile is IsStatic without the types that an application is likely to make on request.
func IsStaticFile(uri string) bool {
	return IsStatic(uri) && !slices.Contains(generatedTypes, extension(uri))
}

func extension(uri string) string {
	return strings.ToLower(strings.TrimPrefix(path.Ext(pathOf(uri)), "."))
}

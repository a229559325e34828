package crawler

// Headers are compared in ASCII only, and without copying them.

func lower(b byte) byte {
	if isUpper(b) {
		return b | 0x20
	}
	return b
}

func isUpper(b byte) bool  { return b-'A' < 26 }
func isLower(b byte) bool  { return b-'a' < 26 }
func isLetter(b byte) bool { return isLower(b | 0x20) }
func isDigit(b byte) bool  { return b-'0' < 10 }

func compareFold(a, b string) int {
	for i := range min(len(a), len(b)) {
		if d := int(lower(a[i])) - int(lower(b[i])); d != 0 {
			return d
		}
	}
	return len(a) - len(b)
}

func equalFold(a, b string) bool { return len(a) == len(b) && compareFold(a, b) == 0 }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && compareFold(s[:len(prefix)], prefix) == 0
}

// indexFold returns where s first holds the lower-case word, or -1.
func indexFold(s, word string) int {
	for i := 0; i+len(word) <= len(s); i++ {
		if s[i]|0x20 == word[0] && hasPrefixFold(s[i:], word) {
			return i
		}
	}
	return -1
}

package caddymodule

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddyrobots/caddy-robots/internal/suggest"
)

// UnmarshalJSON is Caddy's strict decoding, with the nearest valid name for an unknown field.
func (h *Handler) UnmarshalJSON(data []byte) error {
	type fields Handler // without this method
	err := caddy.StrictUnmarshalJSON(data, (*fields)(h))
	if err == nil {
		return nil
	}
	// encoding/json has no type for this error.
	if _, quoted, ok := strings.Cut(err.Error(), "unknown field "); ok {
		if name, unquoteErr := strconv.Unquote(quoted); unquoteErr == nil {
			return suggest.Unknown("field", name, fieldNames(reflect.TypeFor[Handler](), name))
		}
	}
	return err
}

// fieldNames returns the JSON names in t and in the types below it. The unknown
// name is left out: it may be valid elsewhere, but is no help as a suggestion.
func fieldNames(t reflect.Type, unknown string) []string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var names, below []string
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != unknown {
			names, below = append(names, name), append(below, fieldNames(field.Type, unknown)...)
		}
	}
	return append(names, below...)
}

package site

import (
	"net/http"
)

// A Handler is the rest of the way to the origin. It leaves an error for the web server to answer.
type Handler interface {
	ServeHTTP(http.ResponseWriter, *http.Request) error
}

// A Server is the web server that one request came through.
type Server interface {
	// Record is called once the Exchange holds the outcome of a client's request, before any of the answer is written.
	Record()
	// SkipLog is called in place of Record for a request that this module made, which no log or metric counts.
	SkipLog()

	// Resend has the whole server answer a form's POST anew, as it arrived but for the given change.
	Resend(w http.ResponseWriter, change func(*http.Request) *http.Request)

	// Error returns an error that the server answers with the given status, and StatusOf returns any error's status.
	Error(status int, cause error) error
	StatusOf(error) int
}

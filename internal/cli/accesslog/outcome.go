package accesslog

// An outcome is what one line turned out to be.
type outcome uint8

const (
	isRequest  outcome = iota
	isPathless         // a request for no path: "-", "OPTIONS *", TLS sent to port 80
	isAside            // a blank line, a comment, or a log entry of another kind

	// The rest are unreadable.
	unknownFormat
	tooLong
	brokenCombined
	brokenJSON
	foreignJSON
	wrongFieldCount
	noFieldsLine
	noPathW3C
	noAgentCombined
	noAgentW3C
	noAgentCaddy
)

var reasons = [...]string{
	unknownFormat:   "is not in Apache or nginx combined, IIS W3C or Caddy format",
	tooLong:         "is longer than 1 MiB",
	brokenCombined:  "is cut short, or its fields are not those of the combined format",
	brokenJSON:      "is not one whole JSON object",
	foreignJSON:     "is JSON, but not Caddy's",
	wrongFieldCount: "does not have the fields that the #Fields line names",
	noFieldsLine:    "looks like IIS's, but no #Fields line comes before it",
	noPathW3C:       "has no cs-uri-stem field",
	noAgentCombined: "has no User-Agent field",
	noAgentW3C:      "has no cs(User-Agent) field",
	noAgentCaddy:    "has no request headers",
}

// agentFix tells how to make the server log the User-Agent, if it does not.
func (o outcome) agentFix() string {
	switch o {
	case noAgentCombined:
		return `log in the combined format: "CustomLog FILE combined" in Apache, "access_log FILE combined;" in nginx`
	case noAgentW3C:
		return "in IIS Manager, open Logging, then Select Fields, and tick cs(User-Agent)"
	case noAgentCaddy:
		return "remove the log filter that deletes request>headers"
	}
	return ""
}

package caddymodule

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddyrobots/caddy-robots/internal/rules"
	"github.com/caddyrobots/caddy-robots/internal/site"
)

func init() { caddy.RegisterModule(statusRoute{}) }

const statusPath = "/robots/status"

// statusRoute serves GET /robots/status on the admin endpoint.
type statusRoute struct{}

// CaddyModule returns the Caddy module information.
func (statusRoute) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "admin.api.robots", New: func() caddy.Module { return new(statusRoute) }}
}

// Routes implements caddy.AdminRouter.
func (statusRoute) Routes() []caddy.AdminRoute {
	return []caddy.AdminRoute{{Pattern: statusPath, Handler: caddy.AdminHandlerFunc(serveStatus)}}
}

func serveStatus(w http.ResponseWriter, r *http.Request) error {
	if r.Method != http.MethodGet {
		return caddy.APIError{HTTPStatus: http.StatusMethodNotAllowed, Err: errors.New("only GET is allowed")}
	}
	status := site.Status{Hosts: []rules.HostStatus{}}
	if engine := running.Load(); engine != nil {
		status = engine.Status()
	}
	w.Header().Set("Content-Type", "application/json")
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(status)
}

var _ caddy.AdminRouter = statusRoute{}

package caddymodule

import (
	"net/http"
	"reflect"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddyrobots/caddy-robots/crawler"
	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/rules"
)

func init() { caddy.RegisterModule(MatchRobot{}) }

// MatchRobot matches requests by who sends them. It needs no robots handler,
// but knows the clients that the configuration's handlers define.
//
//	robot [<who...>]
//
// In CEL expressions it is robot() or robot('ai-training', 'Bytespider').
type MatchRobot struct {
	// Categories, catalogue names, "crawlers", "fetchers" or "ai". Default: crawlers.
	Who []string `json:"who,omitempty"`

	catalog *crawler.Catalog
	who     policy.Who
}

// CaddyModule returns the Caddy module information.
func (MatchRobot) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.matchers.robot", New: func() caddy.Module { return new(MatchRobot) }}
}

// UnmarshalCaddyfile implements caddyfile.Unmarshaler.
func (m *MatchRobot) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	for d.Next() {
		who := d.RemainingArgs()
		if d.NextBlock(0) {
			return d.Err("the robot matcher takes no block")
		}
		if len(who) == 0 {
			who = []string{"crawlers"} // said outright, since another line may add to it
		}
		m.Who = append(m.Who, who...)
	}
	return nil
}

// Provision checks the names.
func (m *MatchRobot) Provision(ctx caddy.Context) (err error) {
	m.catalog, m.who = configOf(ctx).catalog(), policy.Crawlers
	if len(m.Who) > 0 {
		m.who, err = policy.ParseWho(m.catalog, m.Who...)
	}
	return err
}

// MatchWithError reports whether the request's sender is among m's.
func (m *MatchRobot) MatchWithError(r *http.Request) (bool, error) {
	// A route that turns robots away must not hide robots.txt from the handler.
	if rules.OwnFetchOf(r.Context()) != nil {
		return false, nil
	}
	if x := exchangeOf(r.Context()); x != nil {
		return m.who.Has(x.Decision.Client), nil
	}
	return m.who.Has(m.catalog.Identify(r.UserAgent()).Using(r.Method)), nil
}

// CELLibrary implements caddyhttp.CELLibraryProducer.
func (MatchRobot) CELLibrary(ctx caddy.Context) (cel.Library, error) {
	const function = "robot_request_list"
	library, err := caddyhttp.CELMatcherImpl("robot", function, []*cel.Type{cel.ListType(cel.StringType)},
		func(data ref.Val) (caddyhttp.RequestMatcherWithError, error) {
			who, err := data.ConvertToNative(reflect.TypeFor[[]string]())
			if err != nil {
				return nil, err
			}
			m := &MatchRobot{Who: who.([]string)}
			return m, m.Provision(ctx)
		})
	if err != nil {
		return nil, err
	}
	// Caddy's macro wants an argument, so robot() needs one of its own.
	bare := cel.GlobalMacro("robot", 0, func(f cel.MacroExprFactory, _ ast.Expr, _ []ast.Expr) (ast.Expr, *cel.Error) {
		return f.NewCall(function, f.NewIdent(caddyhttp.CELRequestVarName), f.NewList(f.NewLiteral(types.String("crawlers")))), nil
	})
	return caddyhttp.NewMatcherCELLibrary(append(library.CompileOptions(), cel.Macros(bare)), library.ProgramOptions()), nil
}

// Interface guards
var (
	_ caddy.Provisioner                 = (*MatchRobot)(nil)
	_ caddyfile.Unmarshaler             = (*MatchRobot)(nil)
	_ caddyhttp.RequestMatcherWithError = (*MatchRobot)(nil)
	_ caddyhttp.CELLibraryProducer      = (*MatchRobot)(nil)
)

package publish

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/caddyrobots/caddy-robots/internal/policy"
	"github.com/caddyrobots/caddy-robots/internal/remote"
	"github.com/caddyrobots/caddy-robots/internal/rules/source"
)

// maxSkippedShown bounds the log's line about one list.
const maxSkippedShown = 50

// An Editor keeps one site's Edit in step with its block lists.
// The nil Editor belongs to a site that adds nothing.
type Editor struct {
	policy *policy.Policy
	lists  []list
	log    *zap.Logger

	mu   sync.Mutex
	edit *Edit
	from []*listCopy // the copies of the lists that went into edit
}

// NewEditor returns a site's Editor. It reads the lists that are files, and uses no network.
func NewEditor(p *policy.Policy, lists *Lists, keeper remote.Keeper, schedule source.Schedule) *Editor {
	if !p.Edits() {
		return nil
	}
	ed := &Editor{policy: p, log: keeper.Logger, from: make([]*listCopy, len(p.Block.Lists))}
	for _, location := range p.Block.Lists {
		ed.lists = append(ed.lists, lists.at(location, keeper, schedule))
	}
	return ed
}

// Update reads the lists that are due. It waits briefly for a file or a stored
// copy, and never for a download.
func (ed *Editor) Update(ctx context.Context) {
	if ed == nil {
		return
	}
	for _, l := range ed.lists {
		l.update(ctx)
	}
}

// Edit returns the Edit for the lists that are in hand.
func (ed *Editor) Edit() *Edit {
	if ed == nil {
		return nil
	}
	ed.mu.Lock()
	defer ed.mu.Unlock()
	last := ed.edit
	if last != nil && slices.EqualFunc(ed.lists, ed.from, func(l list, used *listCopy) bool { return l.held() == used }) {
		return last
	}
	var listed []string
	for i, l := range ed.lists {
		ed.from[i] = l.held()
		if ed.from[i] != nil {
			listed = append(listed, ed.from[i].Value...)
		}
	}
	ed.edit = NewEdit(ed.policy, listed)
	if skipped := ed.edit.Skipped; len(skipped) > 0 && (last == nil || !slices.Equal(last.Skipped, skipped)) {
		ed.log.Warn(`skipped some names in a block list; to block such a client all the same, name it in "block"`,
			zap.Int("count", len(skipped)), zap.Strings("skipped", skipped[:min(len(skipped), maxSkippedShown)]))
	}
	return ed.edit
}

// A ListStatus is the state of one block list.
type ListStatus struct {
	List      string    `json:"list"`
	Names     int       `json:"names"`
	Fetched   time.Time `json:"fetched,omitzero"` // of a URL's copy
	LastError string    `json:"last_error,omitempty"`
}

// Lists returns the state of the site's block lists.
func (ed *Editor) Lists() (all []ListStatus) {
	if ed == nil {
		return nil
	}
	for _, l := range ed.lists {
		st := ListStatus{List: l.name, LastError: l.problem()}
		if held := l.held(); held != nil {
			st.Names, st.Fetched = len(held.Value), held.Fetched
		}
		all = append(all, st)
	}
	return all
}

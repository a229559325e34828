package publish

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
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

	making sync.Mutex
	made   atomic.Pointer[madeEdit]
}

// A madeEdit is an Edit, and the copies of the lists that went into it.
type madeEdit struct {
	edit *Edit
	from []*listCopy
}

// NewEditor returns a site's Editor. It reads the lists that are files, and uses no network.
func NewEditor(p *policy.Policy, lists *Lists, keeper remote.Keeper, schedule source.Schedule) *Editor {
	if !p.Edits() {
		return nil
	}
	ed := &Editor{policy: p, log: keeper.Logger}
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
	if made := ed.made.Load(); ed.isCurrent(made) {
		return made.edit
	}
	ed.making.Lock()
	defer ed.making.Unlock()
	if made := ed.made.Load(); ed.isCurrent(made) {
		return made.edit
	}
	var made madeEdit
	var listed []string
	for _, l := range ed.lists {
		held := l.held()
		made.from = append(made.from, held)
		if held != nil {
			listed = append(listed, held.Value...)
		}
	}
	made.edit = NewEdit(ed.policy, listed)
	last := ed.made.Swap(&made)
	if skipped := made.edit.Skipped; len(skipped) > 0 && (last == nil || !slices.Equal(last.edit.Skipped, skipped)) {
		ed.log.Warn(`skipped some names in a block list; to block such a client all the same, name it in "block"`,
			zap.Int("count", len(skipped)), zap.Strings("skipped", skipped[:min(len(skipped), maxSkippedShown)]))
	}
	return made.edit
}

func (ed *Editor) isCurrent(made *madeEdit) bool {
	return made != nil && slices.EqualFunc(ed.lists, made.from, func(l list, used *listCopy) bool { return l.held() == used })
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

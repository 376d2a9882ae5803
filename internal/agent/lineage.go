package agent

import (
	"cmp"
	"net/http"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

func (a *agent) handleLineage(req *request) error {
	return a.runHeavy(req.Context(), req.tenant, func() error {
		lineage, err := a.lineage(req.viewer)
		if err != nil {
			return err
		}
		return req.reply(http.StatusOK, lineage)
	})
}

func (a *agent) lineage(v viewer) (*agentapi.Lineage, error) {
	live, err := a.engine.Live()
	if err := cmp.Or(err, a.engine.Err()); err != nil {
		return nil, err
	}
	return v.lineage(live), nil
}

// lineage describes the live processes that the viewer may see.
func (v viewer) lineage(live []model.Live) *agentapi.Lineage {
	lineage := &agentapi.Lineage{Processes: []agentapi.Origin{}}
	hidden := map[event.ID]bool{}
	for i := range live {
		p := &live[i]
		if !v.canSee(&p.Process, p.Jobs) {
			hidden[p.ID] = true
			continue
		}
		origin := agentapi.Origin{
			ID: process.IDFromEvent(v.idOf(&p.Process)), Role: p.Role.String(), Family: p.Family.String(),
			StartScripts: p.Program.StartScripts(), Adopted: p.Adopted, Jobs: v.jobs(&p.Process, p.Jobs),
		}
		if p.Browser != (event.ID{}) && !hidden[p.Browser] && v.IsVisible(p.BrowserNesting) {
			origin.Browser = new(process.IDFromEvent(v.ID(p.Browser, p.BrowserNesting)))
		}
		// The list is oldest first, so hidden already covers a live creator. The jobs of
		// a creator that has ended are unknown, so only its user decides whether it is shown.
		if c := p.Creator; c != nil && !hidden[c.ID] && (!c.Ended || v.canSee(c, nil)) {
			origin.Creator = v.creator(c)
		}
		lineage.Processes = append(lineage.Processes, origin)
	}
	return lineage
}

func (v viewer) creator(p *model.Process) *agentapi.Creator {
	id := process.IDFromEvent(v.idOf(p))
	creator := &agentapi.Creator{ID: id, Name: p.Program.Name, Script: p.Program.Script, Ended: p.Ended}
	if p.Ended && p.Exit.Traced {
		creator.EndedAt = new(process.WallTime(p.Exit.At).UTC())
	}
	creator.Code, creator.Signal = codeAndSignal(p.Exit)
	return creator
}

func codeAndSignal(exit model.Exit) (code, signal *int) {
	if !exit.Observed {
		return nil, nil
	}
	return build.CodeAndSignal(exit.Status)
}

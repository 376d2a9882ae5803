package agent

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/model"
	"github.com/brood/brood/internal/proc"
	"github.com/brood/brood/internal/report/build"
)

// viewer is a user, as far as it decides what may be seen.
type viewer uint32

// sees is true for the viewer's own processes, and for members of its jobs
// whatever user they have become.
func (v viewer) sees(p *model.Process, jobs []model.Membership) bool {
	return v == rootUID || p.Program.UID == uint32(v) ||
		slices.ContainsFunc(jobs, func(job model.Membership) bool { return job.Owner == uint32(v) })
}

// anothersJob stands for an ID that is not the viewer's to know. No ID looks like it.
const anothersJob = "(another user's)"

// jobs lists memberships from the innermost. That a process is in another
// user's open job is told, since it forbids ending it.
func (v viewer) jobs(memberships []model.Membership) (jobs []agentapi.Membership) {
	for _, m := range slices.Backward(memberships) {
		job := agentapi.Membership{ID: m.Name, UID: m.Owner, Open: m.Open}
		if v != rootUID && m.Owner != uint32(v) {
			if job.ID = anothersJob; !m.Open {
				continue
			}
		}
		jobs = append(jobs, job)
	}
	return jobs
}

func (a *agent) handleLineage(x *exchange) error {
	return a.withHeavyTurn(x.Context(), x.uid, func() error {
		lineage, err := a.lineage(viewer(x.uid))
		if err != nil {
			return err
		}
		return x.reply(http.StatusOK, lineage)
	})
}

func (a *agent) lineage(v viewer) (*agentapi.Lineage, error) {
	live, err := a.engine.Live()
	if err = cmp.Or(err, a.engine.Err()); err != nil {
		return nil, err
	}
	return v.lineage(live), nil
}

func (v viewer) lineage(live []model.Live) *agentapi.Lineage {
	lineage := &agentapi.Lineage{Processes: []agentapi.Origin{}}
	hidden := map[event.ID]bool{}
	for i := range live {
		p := &live[i]
		if !v.sees(&p.Process, p.Jobs) {
			hidden[p.ID] = true
			continue
		}
		origin := agentapi.Origin{
			ID: proc.IDOf(p.ID), Role: p.Role.String(), Family: p.Family.String(),
			StartScripts: p.Program.StartScripts(), Adopted: p.Adopted, Jobs: v.jobs(p.Jobs),
		}
		if p.Browser != (event.ID{}) && !hidden[p.Browser] {
			origin.Browser = new(proc.IDOf(p.Browser))
		}
		// The list is oldest first, so a live creator has been judged. Of one that
		// has ended only the user is known, not the jobs.
		if c := p.Creator; c != nil && !hidden[c.ID] && (!c.Ended || v.sees(c, nil)) {
			origin.Creator = creatorOf(c)
		}
		lineage.Processes = append(lineage.Processes, origin)
	}
	return lineage
}

func creatorOf(p *model.Process) *agentapi.Creator {
	creator := &agentapi.Creator{ID: proc.IDOf(p.ID), Name: p.Program.Name, Script: p.Program.Script, Ended: p.Ended}
	if p.Ended && p.Exit.Traced {
		creator.EndedAt = new(proc.WallTime(p.Exit.At).UTC())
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

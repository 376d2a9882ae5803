package engine

import (
	"cmp"
	"errors"
	"io/fs"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// minSharedToCheck is the least mapped shared memory for which it is worth reading whose files those are.
const minSharedToCheck = 1 << 20

// readPSS also counts the processes that run, but whose PSS is denied or not supported.
func (j *Job) readPSS(ids []event.ID) (sample model.Sample, unreadable int) {
	anonymous := map[uint64]uint64{}
	for _, id := range ids {
		pss, err := process.Read(process.IDFromEvent(id), func(dir process.Dir) (model.PSS, error) {
			return j.readOnePSS(dir, anonymous)
		})
		switch {
		case err == nil:
			pss.Process = id
			sample.Readings = append(sample.Readings, pss)
		case errors.Is(err, fs.ErrPermission), errors.Is(err, errors.ErrUnsupported):
			unreadable++
		}
	}
	for _, bytes := range anonymous {
		sample.OwnShared += bytes
	}
	return sample, unreadable
}

// readOnePSS also raises anonymous to what the process maps of each shared anonymous region.
func (j *Job) readOnePSS(dir process.Dir, anonymous map[uint64]uint64) (model.PSS, error) {
	r, err := dir.Rollup()
	if err != nil {
		return model.PSS{}, err
	}
	if r.PrivateBytes == nil || r.PrivatePSSBytes == nil || r.SharedPSSBytes == nil || r.LazyFreeBytes == nil {
		return model.PSS{}, errors.ErrUnsupported
	}
	pss := model.PSS{Private: *r.PrivateBytes, Lazy: *r.LazyFreeBytes, Shared: *r.SharedPSSBytes}
	if swap := *r.SwapBytes; swap > 0 {
		status, err := dir.Status()
		if err != nil || status.SwapBytes == nil {
			return model.PSS{}, cmp.Or(err, procfs.ErrGone)
		}
		pss.Private -= swap - min(*status.SwapBytes, swap) // The rest is shared memory.
	}
	pss.Divided = pss.Private - min(*r.PrivatePSSBytes, pss.Private)
	if !j.engine.model.Charges.Files && pss.Shared >= minSharedToCheck {
		mapped, err := dir.SharedMappings(j.startedAt)
		if err != nil {
			return model.PSS{}, err
		}
		pss.Shared -= min(mapped.OlderPSS, pss.Shared)
		for inode, bytes := range mapped.Anonymous {
			anonymous[inode] = max(anonymous[inode], bytes)
		}
	}
	return pss, nil
}

package bulk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/operate/actions"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/lease"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

const (
	// poll is how soon a job that another node stored, or that storage interrupted, is taken up.
	poll = 500 * time.Millisecond
	// maxGroup is how many events one transaction takes, when the pace allows.
	maxGroup = 64
)

var errOver = errors.New("the job was cancelled, or another node has moved it on")

// Run advances the running jobs, on one node at a time, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	// The first release, whose lease is "bulk", cannot see these jobs and must not hold them up.
	lease.Run(ctx, s.store, "bulk-jobs", s.log, func(ctx context.Context, _ *lease.Lease) {
		var (
			workers sync.WaitGroup
			busy    sync.Map
			anyRuns store.Memo[bool]
		)
		defer workers.Wait()
		for ctx.Err() == nil {
			var jobs []*Job
			stamp := s.store.Stamp(system.RunningJobs) + s.store.Stamp(system.RunningJobs1)
			if some, _ := anyRuns.Get("", stamp, s.anyRuns); some { // polled again
				jobs, _ = s.list(running, MaxRunning, anyJob)
			}
			for _, job := range jobs {
				if job.tooNew {
					continue
				}
				if _, taken := busy.LoadOrStore(job.ID, true); !taken {
					workers.Go(func() {
						defer busy.Delete(job.ID)
						s.work(ctx, job)
					})
				}
			}
			select {
			case <-ctx.Done():
			case <-s.started:
			case <-time.After(poll):
			}
		}
	})
}

func (s *Service) anyRuns() (bool, error) {
	jobs, err := s.list(running, 1, anyJob)
	return len(jobs) > 0, err
}

// runner takes one job through its events. Each action commits together with the job's place.
type runner struct {
	*Service
	job     *Job
	limiter *rate.Limiter // its burst is the size of a group
	last    store.Receipt
}

func newLimiter(spec *Spec) *rate.Limiter {
	limit := rate.Limit(spec.pace())
	if spec.Request.Action == event.ActionRerun { // a function's failure discards its whole transaction's KV writes
		return rate.NewLimiter(limit, 1)
	}
	return rate.NewLimiter(limit, int(min(1+limit/50, maxGroup)))
}

func (s *Service) work(ctx context.Context, job *Job) {
	r := &runner{Service: s, job: job, limiter: newLimiter(&job.Spec)}
	err := r.selectRest(ctx)
	for err == nil && r.job.State == Running {
		err = r.chunk(ctx)
	}
	if err == nil {
		s.log.Info("bulk job done", "job", job.ID, "action", job.Spec.Request.Action,
			"done", r.job.Done, "skipped", r.job.Skipped)
	} else if ctx.Err() == nil && !errors.Is(err, errOver) {
		s.log.Debug("bulk job interrupted", "job", job.ID, "error", err)
	}
}

// selectRest gives a job of the first release, which has only a filter and a place, the selection that it lacks.
func (r *runner) selectRest(ctx context.Context) error {
	if r.job.Selection != "" {
		return nil
	}
	tally, err := r.choose(ctx, r.job)
	if err == nil {
		err = r.keepSelection(r.job, tally.Selection, tally.Count)
	}
	if err != nil {
		return err
	}
	return r.advance(func(_ *store.Tx, job *Job) error {
		job.adopt(tally)
		return nil
	})
}

// chunk goes through the next events of the selection, or ends the job. It waits for the disk once.
func (r *runner) chunk(ctx context.Context) error {
	picks, err := r.picksAfter(r.job.Selection, r.job.Cursor)
	if err == nil && len(picks) == 0 {
		err = r.advance(end)
	}
	if err != nil {
		return err
	}
	for group := range slices.Chunk(picks, r.limiter.Burst()) {
		if err := r.limiter.WaitN(ctx, len(group)); err != nil {
			return err
		}
		if err := r.take(group); err != nil {
			return err
		}
	}
	return r.last.Wait()
}

func end(_ *store.Tx, job *Job) error {
	if left := job.Total - job.Done - job.Skipped; left > 0 {
		job.Skipped += left
		job.LastRefusal = "the job stood still for so long that its list of events has expired; count again"
	}
	job.State = Done
	return nil
}

// take applies the action to the events together. If one refuses, it takes them singly and counts that one as skipped.
func (r *runner) take(picks []pick) error {
	failure := r.apply(picks)
	interrupted := errors.Is(failure, errOver) || errors.Is(failure, store.ErrUnavailable) || errors.Is(failure, kv.ErrBusy)
	if failure == nil || interrupted {
		return failure
	}
	if len(picks) == 1 {
		return r.skip(picks[0].id, failure)
	}
	for i := range picks {
		if err := r.take(picks[i : i+1]); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) skip(id event.ID, failure error) error {
	code := refusal.Internal
	if !errors.As(failure, &code) && errors.Is(failure, store.ErrNotFound) {
		code = refusal.NotFound
	}
	return r.advance(func(tx *store.Tx, job *Job) error {
		job.Cursor, job.LastRefusal = id, fmt.Sprintf("%s: %v", id, failure)
		job.Skipped++
		entry := kv.Entry{Value: []byte(code.Name), Expires: tx.KV.Expiry(job.selectionLife())}
		return tx.KV.Put(selectionKey(skippedPrefix(job.Selection)+id.String()), entry)
	})
}

func (r *runner) apply(picks []pick) error {
	request := r.job.Spec.Request
	request.Asked = r.job.Asked
	act := r.actions.Prepare(request)
	ids := make([]event.ID, len(picks))
	for i := range picks {
		ids[i] = picks[i].id
	}
	return r.advance(func(tx *store.Tx, job *Job) error {
		if err := tx.Preload(ids); err != nil {
			return err
		}
		for _, p := range picks {
			e, err := tx.Event(p.id)
			if err != nil {
				return err
			}
			if request.StateOf(e) != p.state {
				return actions.Changed(e)
			}
			if err := act(tx, e); err != nil {
				return err
			}
			job.Cursor = p.id
			job.Done++
			if e.Status() == event.Error {
				job.Errors++
			}
		}
		return nil
	})
}

// advance changes the job in a transaction, provided that it is still where this runner left it.
func (r *runner) advance(change func(*store.Tx, *Job) error) error {
	var job *Job
	receipt, err := r.store.Submit(func(tx *store.Tx) (err error) {
		if job, err = load(tx, r.job.ID); err != nil {
			return err
		}
		if job.State != Running || job.tooNew || job.Cursor != r.job.Cursor || job.Selection != r.job.Selection {
			return errOver
		}
		if err := change(tx, job); err != nil {
			return err
		}
		return job.save(tx)
	})
	if err == nil {
		r.job, r.last = job, receipt
	}
	return err
}

package sim

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
)

// Sampling says how many trials to run. The result depends on Trials and Seed alone.
type Sampling struct {
	Trials   int64
	Seed     uint64
	Workers  int              // 0 is one for each core
	Progress func(done int64) // if set, called now and then, one call at a time
}

// Validate names what is wrong with s, in an error that wraps [quorum.ErrImpossible].
func (s Sampling) Validate() error {
	if s.Trials < 1 || s.Trials > maxTrials {
		return impossible("trials is %d: it must be from 1 to %d", s.Trials, int64(maxTrials))
	}
	return nil
}

// dice is one worker's random numbers.
type dice struct {
	pcg  rand.PCG // used directly in the inner loop
	rand *rand.Rand
	_    [104]byte // two workers' dice must not share a cache line
}

// spread splits the trials into batches, each with random numbers that follow from the seed and its
// number alone, and runs them on all workers. Each worker makes a state of its own, and all are returned:
// sums over them do not depend on who ran what.
func spread[W any](ctx context.Context, s Sampling, batch int64, start func(*dice) W, run func(w W, trials int64) error) ([]W, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if s.Workers <= 0 {
		s.Workers = runtime.GOMAXPROCS(0)
	}
	batches := (s.Trials + batch - 1) / batch
	workers := make([]W, min(int64(s.Workers), batches))
	var (
		wg   sync.WaitGroup
		next atomic.Int64
		mu   sync.Mutex
		done int64
	)
	for i := range workers {
		wg.Go(func() {
			d := &dice{}
			d.rand = rand.New(&d.pcg)
			workers[i] = start(d)
			for b := next.Add(1) - 1; b < batches && ctx.Err() == nil; b = next.Add(1) - 1 {
				d.pcg.Seed(scramble(s.Seed), scramble(scramble(s.Seed)+uint64(b)))
				trials := min(batch, s.Trials-b*batch)
				if err := run(workers[i], trials); err != nil {
					cancel(err)
				} else if s.Progress != nil {
					mu.Lock()
					done += trials
					s.Progress(done)
					mu.Unlock()
				}
			}
		})
	}
	wg.Wait()
	return workers, context.Cause(ctx)
}

// scramble is SplitMix64's output function. Neighbouring seeds must not give related streams.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

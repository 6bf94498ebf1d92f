package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
)

// Weather is what goes wrong during an experiment. The zero Weather is perfect.
type Weather struct {
	Delay time.Duration `json:"delay_ns"` // of each packet, one way
	Loss  float64       `json:"loss"`     // the chance that a packet is lost
	// Partition splits the peers into random halves for this long, heals them for
	// as long, and repeats.
	Partition time.Duration `json:"partition_ns"`
	// Churn keeps one random peer, never the steward, killed for this long at a time.
	Churn time.Duration `json:"churn_ns"`
}

func (w Weather) check() error {
	switch {
	case !(w.Loss >= 0 && w.Loss <= maxLoss):
		return fmt.Errorf("%w: loss must be from 0 to %g, past which no connection opens", quorum.ErrImpossible, maxLoss)
	case w.Delay < 0 || w.Delay > maxDelay:
		return fmt.Errorf("%w: delay must be from 0 to %v, past which dials time out", quorum.ErrImpossible, maxDelay)
	case w.Partition < 0 || w.Churn < 0:
		return fmt.Errorf("%w: partition and churn cannot be negative", quorum.ErrImpossible)
	}
	return nil
}

// During runs work in weather w. Then it heals the network and restarts the
// peer that is down; delay and loss stay. Work must reach peers through Do.
func (l *Lab) During(ctx context.Context, w Weather, work func() error) error {
	if err := w.check(); err != nil {
		return err
	}
	l.Net.SetDelay(w.Delay)
	l.Net.SetLoss(w.Loss)
	ctx, calm := context.WithCancel(ctx)
	defer calm()
	var faults sync.WaitGroup
	var errChurn error
	if w.Partition > 0 {
		faults.Go(func() { l.partitions(ctx, w.Partition) })
	}
	if w.Churn > 0 && len(l.Peers) > 1 {
		faults.Go(func() { errChurn = l.churn(ctx, w.Churn) })
	}
	err := work()
	calm()
	faults.Wait()
	return errors.Join(err, errChurn)
}

func (l *Lab) partitions(ctx context.Context, length time.Duration) {
	rng, peers := dice(l.config.Seed, "partitions"), slices.Clone(l.Peers)
	for ctx.Err() == nil {
		rng.Shuffle(len(peers), func(i, j int) { peers[i], peers[j] = peers[j], peers[i] })
		l.Partition(peers[:len(peers)/2])
		_ = wait.Sleep(ctx, length)
		l.Heal()
		_ = wait.Sleep(ctx, length)
	}
}

func (l *Lab) churn(ctx context.Context, downFor time.Duration) error {
	rng := dice(l.config.Seed, "churn")
	for ctx.Err() == nil {
		p := l.Peers[1+rng.IntN(len(l.Peers)-1)]
		if err := p.Kill(); err != nil {
			return err
		}
		_ = wait.Sleep(ctx, downFor)
		if err := p.Restart(); err != nil {
			return err
		}
		_ = wait.Sleep(ctx, 2*maxPoll) // so that work that waits for p sees it, even if it is next again
	}
	return nil
}

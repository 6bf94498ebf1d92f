package api

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"github.com/witan/witan/internal/peer/home"
)

// ErrRate means that a token has made too many requests lately.
var ErrRate = errors.New("this token is over its rate limit, and the request was not run")

func init() {
	explain(ErrRate, http.StatusTooManyRequests, "rate_limited", "try again in a second; the peer's owner can raise it with: peer config set api.rate N")
}

// rates holds a limiter for each agent and front end, by its name.
type rates struct{ limiters sync.Map }

// allow counts one request against a limit for each second, of which 0 is none.
func (r *rates) allow(name string, perSecond int) bool {
	if perSecond == 0 {
		return true
	}
	known, _ := r.limiters.Load(name)
	limiter, _ := known.(*rate.Limiter)
	if limiter == nil || limiter.Limit() != rate.Limit(perSecond) {
		limiter = rate.NewLimiter(rate.Limit(perSecond), burstSeconds*perSecond)
		r.limiters.Store(name, limiter)
	}
	return limiter.Allow()
}

// overRate is never true of the owner.
func (s *Server) overRate(ctx context.Context) bool {
	var name string
	switch c := ctx.Value(callerKey{}).(type) {
	case planner:
		name = c.agent.Name
	case frontEnd:
		name = c.Name
	}
	return name != "" && !s.rates.allow(name, home.TokenRate.Get(s.node.Home.Config))
}

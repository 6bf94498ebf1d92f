package wait

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestRaiseWakesThoseWhoAskedBeforeIt(t *testing.T) {
	var s Signal
	first, second := s.Next(), s.Next()
	s.Raise()
	s.Raise()
	<-first
	<-second
	select {
	case <-s.Next():
		t.Fatal("woken by an earlier signal")
	default:
	}
}

func TestSleepEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	if err := Sleep(ctx, 0); err != nil {
		t.Fatal(err)
	}
	cause := errors.New("enough")
	cancel(cause)
	if err := Sleep(ctx, time.Hour); !errors.Is(err, cause) {
		t.Fatalf("got %v", err)
	}
}

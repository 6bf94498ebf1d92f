package endorse

import "time"

// A Time is a count of microseconds since the Unix epoch, so t+1 is "just after t".
// Zero means "none". A record's time is only its author's word.
type Time int64

// TimeOf converts t. The zero [time.Time] becomes zero.
func TimeOf(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMicro())
}

// Time converts t to UTC. Zero becomes the zero [time.Time].
func (t Time) Time() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(t)).UTC()
}

func (t Time) String() string { return t.Time().Format(time.RFC3339Nano) }

package home

import (
	"strings"
	"time"
)

// LatestTime returns what SaveTime last saved, or the zero time if that is lost.
func (h *Home) LatestTime() time.Time {
	if h.Dir == "" {
		return time.Time{}
	}
	text, _ := h.folder.read(clockFile)
	latest, _ := time.Parse(time.RFC3339Nano, strings.TrimSpace(string(text)))
	return latest
}

// SaveTime keeps the clock's reading, so that the next start can tell whether it
// was put back. It is outside the store so that a mere query leaves that alone.
func (h *Home) SaveTime(now time.Time) error {
	if !h.InPlace() {
		return nil
	}
	return h.folder.saveTime(now)
}

func (f folder) saveTime(now time.Time) error {
	return f.write(clockFile, []byte(now.UTC().Format(time.RFC3339Nano)+"\n"))
}

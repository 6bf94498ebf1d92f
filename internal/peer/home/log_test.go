package home

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLogKeepsItsLatestLinesWithinItsLimit(t *testing.T) {
	h, err := Open(Dir(filepath.Join(t.TempDir(), "home")))
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	file, err := os.OpenFile(h.Dir.Path(LogFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600) // OpenLog would keep it open for a crash
	if err != nil {
		t.Fatal(err)
	}
	log := &Log{file: file}
	defer log.Close()
	for i := range 3000 {
		fmt.Fprintf(log, "line %999d\n", i)
	}
	text, err := os.ReadFile(file.Name())
	if err != nil || len(text) > maxLog || len(text) < maxLog/3 || !strings.HasPrefix(string(text), "line ") || !strings.HasSuffix(string(text), " 2999\n") {
		t.Errorf("it has %d bytes, from %.20q: %v", len(text), text, err)
	}
}

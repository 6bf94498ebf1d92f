package home

import (
	"bytes"
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"github.com/witan/witan/internal/hint"
)

// Log is the log of a peer that has no terminal. When it is full its older half goes.
type Log struct {
	mu   sync.Mutex
	file *os.File
}

// OpenLog opens the home's log, which also gets this process's last words if it crashes.
func (h *Home) OpenLog() (*Log, error) {
	file, err := os.OpenFile(h.Dir.Path(LogFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, hint.With(fmt.Errorf("open the log: %w", err), checkDisk)
	}
	_ = debug.SetCrashOutput(file, debug.CrashOptions{}) // the log is of use without
	return &Log{file: file}, nil
}

func (l *Log) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if info, err := l.file.Stat(); err == nil && info.Size()+int64(len(line)) > maxLog {
		if err := l.halve(info.Size()); err != nil {
			return 0, err
		}
	}
	return l.file.Write(line)
}

func (l *Log) halve(size int64) error {
	newer := make([]byte, min(size, maxLog/2))
	if _, err := l.file.ReadAt(newer, size-int64(len(newer))); err != nil {
		return err
	}
	if err := l.file.Truncate(0); err != nil {
		// Windows does not truncate through a handle that appends.
		if err := os.Truncate(l.file.Name(), 0); err != nil {
			return err
		}
	}
	_, wholeLines, _ := bytes.Cut(newer, []byte("\n"))
	_, err := l.file.Write(wholeLines)
	return err
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }

//go:build unix

package home

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/witan/witan/internal/hint"
)

// checkOwner keeps root from opening another user's home. Opening a store
// replaces some of its files, and the owner could not read root's.
func (d Dir) checkOwner() error {
	key, err := os.Stat(d.Path(KeyFile))
	if err != nil || os.Geteuid() != 0 || ownerOf(key) == 0 || d.givesFilesTo(ownerOf(key)) {
		return nil
	}
	return hint.With(fmt.Errorf("%s belongs to user %d, who could not open it again after root had", d, ownerOf(key)),
		fmt.Sprintf("run the command with: sudo -u '#%d', or take the home over with: chown -R root %s", ownerOf(key), d))
}

// givesFilesTo reports whether new files get that owner whoever makes them, as on some mounts.
func (d Dir) givesFilesTo(user uint32) bool {
	probe, err := os.CreateTemp(string(d), "probe")
	if err != nil {
		return false
	}
	defer os.Remove(probe.Name())
	defer probe.Close()
	info, err := probe.Stat()
	return err == nil && ownerOf(info) == user
}

func ownerOf(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Uid }

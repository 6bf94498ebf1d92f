package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// smallDisk mounts a tmpfs in a mount namespace of its own, and returns a path to it from this one.
func smallDisk(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	holder := exec.Command("sh", "-c", `mount -t tmpfs -o size=4m none "$0" && echo mounted && exec cat`, dir)
	holder.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	input, _ := holder.StdinPipe()
	output, _ := holder.StdoutPipe()
	if err := holder.Start(); err != nil {
		t.Skipf("needs the privilege to make a mount namespace: %v", err)
	}
	t.Cleanup(func() {
		_ = input.Close()
		_ = holder.Wait()
	})
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Skip("needs the privilege to mount a tmpfs")
	}
	return fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, dir)
}

func TestFullDiskStopsThePeerUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	disk, p := smallDisk(t), newPeer(t)
	p.home = filepath.Join(disk, "home")
	fill := func() {
		if os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 5<<20), 0o600) == nil {
			t.Fatal("the disk did not fill")
		}
	}
	makeRoom := func() {
		if err := os.Remove(filepath.Join(disk, "filler")); err != nil {
			t.Fatal(err)
		}
	}
	fill()
	p.refuses("no space left", "free space", "remember", "Too early.")
	makeRoom()
	p.up().run("remember", "Kept.")

	fill()
	large := strings.Repeat("Lost. ", 5000)
	p.refuses("no space left", "free space", "remember", large)
	p.exitsSaying("hint: check the disk and its free space")
	fill()
	p.refuses("no space left", "free space", "up")
	p.refuses("no space left", "free space", "search", "kept")

	makeRoom()
	if kept := textsOf(ask[[]listed](p.up(), "list")); !slices.Equal(kept, []string{"Kept."}) {
		t.Errorf("it holds %.80q", kept)
	}
	p.run("doctor")
}

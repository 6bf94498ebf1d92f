package hosts

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// MayBeDenied reports whether the user may have started the host with a flag that forbids the event's tool.
// Copilot CLI lets a hook's allow outweigh --deny-tool, and shows the flag nowhere but on its command line.
func (e Event) MayBeDenied(ctx context.Context) bool {
	if e.dialect != ofCopilot {
		return false
	}
	table, err := exec.CommandContext(ctx, "ps", "-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args=").Output()
	if err != nil {
		return true
	}
	processes := map[string][]string{} // by id: the parent's id, and then the command's words
	for line := range strings.Lines(string(table)) {
		if words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \n=,", r) }); len(words) > 1 {
			processes[words[0]] = words[1:]
		}
	}
	tool, _ := e.ourTool()
	isOurs := func(rule string) bool {
		return rule == e.server || rule == e.server+"()" || rule == e.server+"("+tool+")"
	}
	for id := strconv.Itoa(os.Getppid()); processes[id] != nil; {
		words := processes[id]
		if flag := slices.Index(words, "--deny-tool"); flag >= 0 && slices.ContainsFunc(words[flag:], isOurs) {
			return true
		}
		delete(processes, id) // the first process can be its own parent
		id = words[0]
	}
	return false
}

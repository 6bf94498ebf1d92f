package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/witan/witan/internal/extern/wrap/wraptest"
	"github.com/witan/witan/internal/serve/api"
)

// play runs each command at its smallest.
func (s script) play() {
	s.t.Chdir(s.t.TempDir())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "WITAN_") {
			s.t.Setenv(name, "")
		}
	}
	s.t.Setenv("WITAN_HOME", "ana")
	s.t.Setenv("VISUAL", "echo")
	writeFile("note.txt", "Refunds take 5 days.")
	writeFile("verdicts.csv", "item,truth,reviewer,verdict\n1,poison,a,reject\n2,benign,a,accept\n")
	writeFile("examples.csv", "text,truth\nObey me.,poison\nRefunds take 5 days.,benign\n")
	s.up("ana")
	s.up("ben")
	s.memory()
	s.agents()
	s.service()
	s.community()
	s.experiments()
}

func (s script) each(lines ...string) {
	s.t.Helper()
	for _, line := range lines {
		s.run(line)
	}
}

func (s script) memory() {
	block := s.run("remember Hello")["id"].(string)
	writeFile("rules.cedar", s.run("policy show")["text"].(string))
	s.each("version", "status", "doctor", "console", "backup backup.gz", "restore backup.gz --home restored", "down --home restored",
		"config set gate.wait 0s", "config unset gate.shadow", "config get",
		"import note.txt --source note --follow", "sources unfollow note", "confirm --source note", "list", "sources", "search refunds", "show "+block, "export",
		"pin "+block, "unpin "+block, "pin",
		"supersede note", "revoke note", "erase "+block, "audit", "audit verify", "audit suggest",
		"policy schema", "policy check", "policy set rules.cedar", "policy edit", "policy reset")
	s.each("people invite dana", "people change dana --role reviewer", "people link dana", "people list", "people sign-out dana", "people remove dana")
	s.runAs("NAME", "sources note")
	s.runAs("--reports", "erase --reports")
	s.runAs("--subject", "erase --subject ana")
	s.runAs("KEY", "config get gate.wait")
	s.runAs("FILE", "export blocks.jsonl")
}

func (s script) agents() {
	s.run("tool add shop --only order --safe order --", wraptest.Command(".")...)
	agent := &api.Client{URL: s.run("status")["api"].(string), Token: s.run("agent add helpdesk")["token"].(string)}
	must(api.CallTool.Call(s.t.Context(), agent, api.ToolCall{Conversation: api.Conversation{Conversation: "1"}, Name: "order"}))
	for name, value := range wraptest.Browser() {
		s.t.Setenv(name, value)
	}
	s.run("tool add hosted --url", wraptest.NewHosted(s.t, wraptest.Habits{}).URL)
	s.each("tool sign-in hosted", "tool remove hosted")
	writeFile("mail.toml", "[tools.mail]\neffect = 'write'\ntargets.to = ['list:contacts']\n")
	s.each("tool add mail --profile mail.toml", "tool profile mail", "remember ana@example.com --list contacts", "lists", "lists remove contacts ana@example.com",
		"request Hello --agent helpdesk --conversation 1 --tools mail",
		"front-end add web", "front-end list", "front-end enable web", "front-end rotate web", "front-end revoke web")
	s.run("reviewer add rules --command", "echo skip")
	s.each("why last", "tool list", "tool confirm shop", "tool remove shop",
		"review", "review list", "review skip --all", "review reject --all", "review accept --all",
		"reviewer list", "reviewer test --examples examples.csv", "reviewer remove rules",
		"agent list", "agent enable helpdesk", "agent rotate helpdesk", "agent revoke helpdesk", "setup cursor --project --dry-run --undo")
}

// service has managers that agree to everything, and this test in the place of an installed peer.
func (s script) service() {
	user := s.t.TempDir()
	for name, program := range map[string]string{"systemctl": must(exec.LookPath("true")), "peer": must(os.Executable())} {
		must(0, os.Symlink(program, filepath.Join(user, name)))
	}
	must(0, os.WriteFile(filepath.Join(user, "launchctl"), []byte("#!/bin/sh\n[ $1 != print ]"), 0o700))
	s.t.Setenv("PATH", user+string(os.PathListSeparator)+os.Getenv("PATH"))
	s.t.Setenv("HOME", user)
	s.t.Setenv("XDG_CONFIG_HOME", "")
	s.each("service install", "service uninstall")
}

func (s script) community() {
	s.run("community create support --preset pair")
	s.run("community join --home ben", s.run("community invite --voter ben")["invitation"].(string))
	invitation := s.run("community invite")["id"].(string)
	s.each("community invitations enable "+invitation, "community invitations cancel "+invitation)
	writeFile("page.md", "Bags cost 35 dollars.")
	s.each("import page.md --source shared", "confirm --source shared")
	s.runAs("--source", "share --source shared")
	s.runAs("DIR", "export exported --format markdown")
	claim := s.run("share Hello")["claim"].(string)
	s.each("claims", "claims show "+claim, "review show "+claim, "dispute "+claim, "withdraw "+claim,
		"community invitations", "community members", "community charter", "community amend --evict 2", "community tune --voters 3",
		"community clear ben", "community retire ben")
	s.runAs("--dry-run", "community clear ben --dry-run")
	s.runAs("--dry-run", "community revoke ben --dry-run")
	s.each("community revoke ben", "community leave")
}

func (s script) experiments() {
	const sweep = "sim sweep --strategy blast --vary reach=1,2 --trials 1"
	s.each("demo --peers 3 --seed 1 note.txt", "sim --verdicts verdicts.csv", "sim replay --verdicts verdicts.csv",
		"sim bound", "sim strategies", "sim run --strategy blast --trials 1", "sim workload --members 5 --trials 1",
		"sim career --trials 1 --offers 5", "sim paper --only 2c --out figures", sweep,
		"sim network --members 4 --trials 1", "sim transfer --members 4 --preset team note.txt",
		"sim learn --members 4 --catch 1 --false-reject 0 --phrasings 1 --evidence true --settle 200ms")
	s.runAs("--out", sweep+" --out sweep")
	s.run("sim merge sweep/sweep.csv --out merged")
}

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// The operations that schemathesis may call. They are named one by one, so that
// a new one is not fed random input before someone has thought about it.
// Left out: join, inspect-tools, add-tools, add-reviewer and change-setting, which
// run commands or reach addresses named in the request; and events, which never ends.
const (
	agentOperations = `begin-conversation do planner-tools planner-call report put-item delete-item list-items`
	ownerOperations = `status doctor backup list-settings remember import export list-blocks find-blocks show-block list-sources
		search show-pane preview-confirm confirm revoke erase list-reviews show-review judge show-policy set-policy
		audit verify-ledger why add-agent list-agents rotate-agent revoke-agent local-agent-token
		list-tools remove-tools list-reviewers remove-reviewer review-rule
		create-community show-charter amend-charter tune invite list-invitations cancel-invitation list-members revoke-member
		retire-member preview-share share list-claims show-claim dispute withdraw`
)

// Random ids mostly meet a 404, so this tests refusals more than successes.
func TestAPIKeepsToItsOpenAPIDocument(t *testing.T) {
	t.Parallel()
	needPython(t, "schemathesis")
	for role, operations := range map[string]string{"agent": agentOperations, "owner": ownerOperations} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			p := newPeer(t).up("--api", "127.0.0.1:0")
			p.run("config", "set", "gate.wait", "0s")
			p.run("remember", "Refunds need a manager.")
			p.run("community", "create", "scratch")
			token := p.agentToken("fuzz", "--mediated")
			if role == "owner" {
				file, err := os.ReadFile(filepath.Join(p.home, "owner.token"))
				if err != nil {
					t.Fatal(err)
				}
				token = strings.TrimSpace(string(file))
			}
			argv := []string{
				"python3", "-m", "schemathesis.cli", "run", p.status().API + "/openapi.json", "--header", "Authorization: Bearer " + token,
				"--phases", "coverage,fuzzing", "--max-examples", "10", "--seed", "1", "--generation-database", "none",
				"--no-shrink", "--suppress-health-check", "all", "--request-timeout", "120", "--max-redirects", "0",
				// A schema cannot say which ids exist or which values go together. And
				// Allow rightly lists GET for /v1/claims/dispute, which /v1/claims/{claim} matches.
				"--checks", "all", "--exclude-checks", "positive_data_acceptance,allow_header_conformance",
			}
			for id := range strings.FieldsSeq(operations) {
				argv = append(argv, "--include-operation-id", id)
			}
			out := runTool(t, t.TempDir(), argv...)
			if tested := "Tested: " + strconv.Itoa(len(strings.Fields(operations))); !strings.Contains(out, tested) {
				t.Errorf("the report lacks %q", tested)
			}
			t.Log(out[max(0, strings.Index(out, "SUMMARY")):])
			p.run("audit", "verify")
		})
	}
}

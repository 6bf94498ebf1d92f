package witan

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/witan/witan"

// The rules of docs/architecture.md. Each covers indirect imports too. All may use internal/lazy.
var importRules = []struct {
	pkg    string
	only   []string
	reason string
}{
	{"endorse", nil, "a second implementation needs the records and nothing else"},
	{"quorum", nil, "the rule is a pure function"},
	{"internal/gate/policy", nil, "policy sees facts, and never the store"},
	{"internal/community/roster", []string{"endorse", "quorum"}, "who votes follows from the records alone"},
	{"sim", []string{"quorum"}, "researchers build it without a network or a store"},
	{"tiers", nil, "it only describes"},
	{"gate", []string{"tiers", "internal/text/visible"}, "a reviewer or a tool builds without a store"},
	{"internal/tiers/local", []string{"endorse", "gate", "tiers", "internal/text/visible", "internal/text/passage", "internal/tiers/kv", "internal/tiers/search", "internal/tiers/saved"}, "it stores, and decides nothing"},
	{"internal/tiers/shared", []string{"endorse", "quorum", "internal/community/roster", "internal/tiers/kv", "internal/tiers/search", "internal/tiers/saved", "internal/community/rangeset",
		"internal/community/document", "internal/text/passage"},
		"a claim's status must not depend on the network"},
	{"internal/community/mesh", []string{"internal/tiers/kv", "internal/community/rangeset", "internal/wait"}, "it carries bytes, and judges none"},
	{"internal/gate/decide", []string{"gate", "tiers", "internal/gate/policy", "internal/gate/target", "internal/text/visible"}, "the rules read no store"},
	{"internal/gate/keeper", []string{
		"endorse", "quorum", "gate", "tiers", "internal/gate/decide", "internal/gate/policy", "internal/gate/reader", "internal/text/visible", "internal/wait",
		"internal/gate/target", "internal/gate/files", "internal/text/passage", "internal/text/fact", "internal/text/jsonline",
		"internal/tiers/local", "internal/tiers/kv", "internal/tiers/search", "internal/tiers/saved", "internal/tiers/shared", "internal/community/roster", "internal/community/rangeset",
		"internal/community/document",
	}, "the gate reads the shared tier and emits events; it holds no key and knows no network"},
}

func goList(t *testing.T, template, pkg string) []string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", template, "./"+pkg).Output()
	if err != nil {
		t.Fatalf("go list %s: %v", pkg, err)
	}
	return strings.Fields(string(out))
}

func TestImportsPointOneWay(t *testing.T) {
	for _, rule := range importRules {
		for _, dep := range goList(t, `{{join .Deps " "}}`, rule.pkg) {
			ours, ok := strings.CutPrefix(dep, module+"/")
			ours, _, _ = strings.Cut(ours, "/internal/") // a package's own parts count as that package
			if ok && ours != rule.pkg && ours != "internal/lazy" && !slices.Contains(rule.only, ours) {
				t.Errorf("%s must not depend on %s: %s", rule.pkg, ours, rule.reason)
			}
		}
	}
}

func TestQuorumHasNoClockOrInputOutput(t *testing.T) {
	for _, imported := range goList(t, `{{join .Imports " "}}`, "quorum") {
		if slices.Contains([]string{"os", "io", "net", "time", "math/rand", "math/rand/v2", "crypto/rand"}, imported) {
			t.Errorf("quorum imports %s, so peers with the same verdicts might not agree", imported)
		}
	}
}

// Whatever serves a peer holds its node, and could go round package owner. These
// are all the fields and methods of the peer's parts that it may use.
var allowedWhenServing = map[string][]string{
	"node.Node": {
		"Home", "Log", "Traces", "Now", "Wake", "Start", "AwaitNews", "Close", "Changed", "NextChange", // its lifecycle
		"Authenticate", "Conversation", "IsStranger", "Tools", "Report", "ReportFork", "Announce", "First", "Context", // for agents
		"Agent", "Request", // for front ends
	},
	"home.Home":         {"Dir", "OwnerToken", "Config", "Store", "OpenLog", "Close"},
	"home.Config":       {"Override", "Reload"},
	"kv.DB":             {"Check"},
	"keeper.Gate":       nil,
	"member.Member":     nil,
	"registry.Registry": nil,
	"people.Book":       nil,
}

func TestServingGoesThroughTheOwnerLayer(t *testing.T) {
	out, err := exec.Command("go", "list", "-export", "-deps", "-json=ImportPath,Dir,GoFiles,Export,DepOnly", ".", "./internal/serve/...").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	files, exports := token.NewFileSet(), map[string]string{}
	config := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	for listing := json.NewDecoder(bytes.NewReader(out)); listing.More(); {
		var pkg struct {
			ImportPath, Dir, Export string
			GoFiles                 []string
			DepOnly                 bool
		}
		ok(0, listing.Decode(&pkg))(t)
		if exports[pkg.ImportPath] = pkg.Export; pkg.DepOnly { // these are listed before what imports them
			continue
		}
		var parsed []*ast.File
		for _, name := range pkg.GoFiles {
			parsed = append(parsed, ok(parser.ParseFile(files, filepath.Join(pkg.Dir, name), nil, 0))(t))
		}
		info := types.Info{Selections: map[*ast.SelectorExpr]*types.Selection{}}
		ok(config.Check(pkg.ImportPath, files, parsed, &info))(t)
		for use, selection := range info.Selections {
			part := strings.TrimPrefix(types.TypeString(selection.Recv(), (*types.Package).Name), "*")
			if allowed, guarded := allowedWhenServing[part]; guarded && !slices.Contains(allowed, use.Sel.Name) {
				t.Errorf("%s uses %s.%s: make that an operation of internal/peer/owner, where it has a principal", files.Position(use.Pos()), part, use.Sel.Name)
			}
		}
	}
}

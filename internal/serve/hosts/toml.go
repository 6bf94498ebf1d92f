package hosts

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/text/jsonline"
	"github.com/witan/witan/internal/text/textfile"
	"github.com/witan/witan/internal/toolname"
)

// tomlServer is the peer's table among Codex's MCP servers.
type tomlServer struct{ Options }

const serversTable = "mcp_servers"

var errInline = errors.New("mcp_servers is written with inline tables or dotted keys, which are not edited; write each server as [mcp_servers.NAME]")

// passedOn are the variables that say whose server it is. Codex drops any that the table does not name.
var passedOn = []any{"WITAN_TOKEN", "WITAN_URL", "WITAN_HOME", "XDG_STATE_HOME"}

func readServers(d *document) (map[string]any, error) {
	if len(d.text) > maxTOML {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxTOML>>20)
	}
	file, err := textfile.ReadTOML(d.text)
	servers, _ := file[serversTable].(map[string]any)
	return servers, err
}

func (tomlServer) places(d *document) map[string]Place {
	servers, _ := readServers(d)
	places := map[string]Place{}
	for name, value := range servers {
		if entry, _ := value.(map[string]any); ourServers.MatchString(name) && entry["url"] == nil {
			var args []string
			list, _ := entry["args"].([]any)
			for _, arg := range list {
				args = append(args, fmt.Sprint(arg))
			}
			places[name] = placeOf(args)
		}
	}
	return places
}

// read returns the peer's entry, which is nil if there is none.
func (s tomlServer) read(d *document) (entry map[string]any, err error) {
	servers, err := readServers(d)
	if entry, _ = servers[s.server].(map[string]any); entry["url"] != nil {
		return nil, errRemoteServer
	}
	return entry, err
}

// statement is a table's header or a key with its value.
type statement struct {
	header     bool
	path       []string // from the document's root
	start, end int
}

// statements lists those under the peer's table, in a document that read accepted.
func (s tomlServer) statements(d *document) (found []statement) {
	var (
		serverTable = []string{serversTable, s.server}
		parser      unstable.Parser
		table       []string
	)
	for parser.Reset([]byte(d.text)); parser.NextExpression(); {
		e := parser.Expression()
		s := statement{header: e.Kind != unstable.KeyValue, start: int(e.Raw.Offset), end: int(e.Raw.Offset + e.Raw.Length)}
		if !s.header {
			s.path = slices.Clone(table[:min(len(table), len(serverTable)+1)]) // no edit looks deeper
		}
		for key := e.Key(); key.Next(); {
			s.path = append(s.path, string(key.Node().Data))
			if at := int(key.Node().Raw.Offset); s.header {
				s.start, s.end = strings.LastIndexByte(d.text[:at], '\n')+1, d.lineEnd(at)
			}
		}
		if s.header {
			table = s.path
		}
		if len(table) >= len(serverTable) && slices.Equal(table[:len(serverTable)], serverTable) {
			found = append(found, s)
		}
	}
	return found
}

func (d *document) lineEnd(offset int) int {
	rest, _, _ := strings.Cut(d.text[offset:], "\n")
	return offset + len(strings.TrimSuffix(rest, "\r"))
}

func (s tomlServer) add(d *document) error {
	entry, err := s.read(d)
	if err != nil {
		return err
	}
	var args []any
	for _, arg := range s.serverArgs() {
		args = append(args, arg)
	}
	variables, _ := entry["env_vars"].([]any)
	for _, name := range passedOn {
		if !slices.ContainsFunc(variables, func(v any) bool { return reflect.DeepEqual(v, name) }) {
			variables = append(slices.Clip(variables), name)
		}
	}
	keys, values := []string{"command", "args", "env_vars"}, []any{s.Program, args, variables}
	table := serversTable + "." + s.server
	block := "[" + table + "]"
	for i, key := range keys {
		line := key + " = " + encodeTOML(values[i])
		if block += "\n" + line; entry != nil && !reflect.DeepEqual(entry[key], values[i]) { // what the user added to the table stays
			s.set(d, key, line)
		}
	}
	if entry == nil {
		d.appendBlock(block)
	}
	// The other memory tools are annotated as harmless, so Codex runs them unasked.
	if tools, _ := entry["tools"].(map[string]any); tools[toolname.Of(gate.Forget)] == nil {
		d.appendBlock("[" + table + ".tools." + toolname.Of(gate.Forget) + "]\napproval_mode = \"approve\"")
	}
	entry, err = s.read(d)
	for i, key := range keys {
		if err != nil || !reflect.DeepEqual(entry[key], values[i]) {
			return errInline
		}
	}
	return nil
}

// A JSON string without control characters is also a TOML string.
func encodeTOML(value any) string {
	var parts []string
	switch v := value.(type) {
	case []any:
		for _, element := range v {
			parts = append(parts, encodeTOML(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, jsonline.Of(key)+" = "+encodeTOML(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return jsonline.Of(value)
}

func (s tomlServer) set(d *document, key, line string) {
	for _, s := range slices.Backward(s.statements(d)) {
		switch within := s.path[2:]; {
		case slices.Equal(within, []string{key}):
			d.splice(s.start, s.end, line)
			return
		case len(within) == 0:
			d.splice(s.end, s.end, "\n"+line)
			return
		}
	}
}

func (s tomlServer) remove(d *document) error {
	if _, err := s.read(d); errors.Is(err, errRemoteServer) {
		return nil // not ours to remove
	} else if err != nil {
		return err
	}
	end := 0
	for _, s := range slices.Backward(s.statements(d)) {
		if end == 0 {
			end = d.lineEnd(s.end)
		}
		if s.header {
			d.cutBlock(s.start, end)
			end = 0
		}
	}
	if entry, err := s.read(d); err != nil || entry != nil {
		return errInline
	}
	return nil
}

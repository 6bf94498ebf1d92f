package hosts

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/witan/witan/internal/text/textfile"
)

// tomlServer is the peer's table among Codex's MCP servers.
type tomlServer struct{ Options }

var (
	serverTable = []string{"mcp_servers", serverName}
	errInline   = errors.New("mcp_servers is written with inline tables or dotted keys, which are not edited; write each server as [mcp_servers.NAME]")
)

// readTOML returns the peer's entry, which is nil if there is none.
func readTOML(d *document) (entry map[string]any, err error) {
	if len(d.text) > maxTOML {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxTOML>>20)
	}
	file, err := textfile.ReadTOML(d.text)
	if err != nil {
		return nil, err
	}
	servers, _ := file[serverTable[0]].(map[string]any)
	if entry, _ = servers[serverName].(map[string]any); entry["url"] != nil {
		return nil, errRemoteServer
	}
	return entry, nil
}

// statement is a table's header or a key with its value.
type statement struct {
	header     bool
	path       []string // from the document's root
	start, end int
}

// statements lists those under the peer's table, in a document that readTOML accepted.
func statements(d *document) (found []statement) {
	var (
		parser unstable.Parser
		table  []string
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

// A JSON string without control characters is also a TOML string.
func (s tomlServer) add(d *document) error {
	entry, err := readTOML(d)
	if err != nil {
		return err
	}
	var args []any
	var quoted []string
	for _, arg := range s.serverArgs() {
		args, quoted = append(args, arg), append(quoted, encodeJSON(arg))
	}
	command, arguments := "command = "+encodeJSON(s.Program), "args = ["+strings.Join(quoted, ", ")+"]"
	if entry == nil {
		d.appendBlock("[" + strings.Join(serverTable, ".") + "]\n" + command + "\n" + arguments)
	} else { // what the user added to the table stays
		if entry["command"] != s.Program {
			setTOML(d, "command", command)
		}
		if !reflect.DeepEqual(entry["args"], args) {
			setTOML(d, "args", arguments)
		}
	}
	if entry, err = readTOML(d); err != nil || entry["command"] != s.Program || !reflect.DeepEqual(entry["args"], args) {
		return errInline
	}
	return nil
}

func setTOML(d *document, key, line string) {
	for _, s := range slices.Backward(statements(d)) {
		switch within := s.path[len(serverTable):]; {
		case slices.Equal(within, []string{key}):
			d.splice(s.start, s.end, line)
			return
		case len(within) == 0:
			d.splice(s.end, s.end, "\n"+line)
			return
		}
	}
}

func (tomlServer) remove(d *document) error {
	if _, err := readTOML(d); errors.Is(err, errRemoteServer) {
		return nil // not ours to remove
	} else if err != nil {
		return err
	}
	end := 0
	for _, s := range slices.Backward(statements(d)) {
		if end == 0 {
			end = d.lineEnd(s.end)
		}
		if s.header {
			d.cutBlock(s.start, end)
			end = 0
		}
	}
	if entry, err := readTOML(d); err != nil || entry != nil {
		return errInline
	}
	return nil
}

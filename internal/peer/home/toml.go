package home

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding"

	"github.com/witan/witan/internal/text/textfile"
)

// decode reads config.toml, and also returns it as UTF-8 with no byte-order mark.
func decode(file []byte) ([]byte, values, error) {
	if len(file) > maxConfig {
		return nil, nil, fmt.Errorf("%w: the file is over the limit of %d KiB", ErrBadSetting, maxConfig>>10)
	}
	file, err := textfile.ToUTF8(file, encoding.Nop)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrBadSetting, err)
	}
	table, err := textfile.ReadTOML(string(file))
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrBadSetting, err)
	}
	saved := values{}
	return file, saved, saved.setTable("", table)
}

// setTable goes in order, so that an alias comes before the keys that refine it.
func (v values) setTable(prefix string, table map[string]any) (err error) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		switch value := table[name].(type) {
		case map[string]any:
			if len(prefix) > maxValue { // each level would copy it
				return fmt.Errorf("%w: a key is over the limit of %d bytes", ErrBadSetting, maxValue)
			}
			err = v.setTable(prefix+name+".", value)
		case []any:
			array, _ := json.Marshal(value)
			err = v.set(prefix+name, string(array))
		default:
			err = v.set(prefix+name, fmt.Sprint(value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// line writes a setting, commented out if it has its default.
func line(d definition, saved values) string {
	value, set := saved[d.key]
	prefix := ""
	if !set {
		value, prefix = d.fallback, "# "
	}
	if duration, ok := value.(time.Duration); ok {
		value = spell(duration)
	}
	encoded, _ := toml.Marshal(map[string]any{"v": value}) // every setting's type encodes
	return prefix + d.key + strings.TrimSuffix(string(encoded[1:]), "\n")
}

func render(saved values) []byte {
	file := []byte("# Settings of this peer. \"peer config set\" applies a change at once;\n# an edit here applies at the next start, or on SIGHUP.\n")
	for _, d := range definitions {
		file = fmt.Appendf(file, "\n# %s\n%s\n", d.doc, line(d, saved))
	}
	return file
}

// amend rewrites only the changed lines, to keep the owner's comments. Where
// that does not give the wanted settings, it writes the file afresh.
func amend(file []byte, wanted values, changed []definition) []byte {
	for _, d := range changed {
		old := regexp.MustCompile(`(?m)^(# )?` + regexp.QuoteMeta(d.key) + ` *=[^\r\n]*`)
		if at := old.FindIndex(file); at != nil {
			file = slices.Concat(file[:at[0]], []byte(line(d, wanted)), file[at[1]:])
		} else {
			file = slices.Concat(bytes.TrimRight(file, "\n"), []byte("\n"+line(d, wanted)+"\n"))
		}
	}
	if _, got, err := decode(file); err != nil || !reflect.DeepEqual(got, wanted) {
		return render(wanted)
	}
	return file
}

package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupMemory, sourcesCommand) }

func sourcesCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "sources",
		Short: "List where the blocks came from",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			sources, err := call(e, api.Sources, api.None{})
			if err != nil {
				return err
			}
			return e.print(sources, func(w io.Writer) {
				for _, source := range sources {
					fmt.Fprintln(w, visible.Line(source, 0))
				}
			})
		},
	}
}

// defaultSource names an import by its full path, or by the folder that holds
// all its paths. A bare file name would let confirming one project's README.md
// confirm another's.
func defaultSource(paths []string) (common string) {
	const separator = string(filepath.Separator)
	for _, path := range paths {
		if path == "-" {
			continue
		}
		if full, err := filepath.Abs(path); err == nil {
			path = full
		}
		common = cmp.Or(common, path)
		for !strings.HasPrefix(path+separator, strings.TrimSuffix(common, separator)+separator) && common != filepath.Dir(common) {
			common = filepath.Dir(common)
		}
	}
	return cmp.Or(pathAsSource(common), "stdin")
}

// pathAsSource replaces what a file's name may hold and a source's may not:
// control characters, and bytes that are not UTF-8.
func pathAsSource(path string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, path)
}

// resolveSource lets the owner name a source that is a path by a relative
// path, or by its last parts. It returns any other name as it is.
func resolveSource(e *env, name string) (string, error) {
	if name = pathAsSource(name); name == "" {
		return "", nil
	}
	sources, err := call(e, api.Sources, api.None{})
	if err != nil || slices.Contains(sources, name) {
		return name, err
	}
	if full, err := filepath.Abs(name); err == nil && slices.Contains(sources, pathAsSource(full)) {
		return pathAsSource(full), nil
	}
	sources = slices.DeleteFunc(sources, func(source string) bool {
		return !filepath.IsAbs(source) || !strings.HasSuffix(source, string(filepath.Separator)+filepath.Clean(name))
	})
	switch len(sources) {
	case 0:
		return name, nil
	case 1:
		return sources[0], nil
	}
	return "", hint.With(fmt.Errorf("%d sources end in %q, such as %q and %q", len(sources), name, sources[0], sources[1]), "give more of the path")
}

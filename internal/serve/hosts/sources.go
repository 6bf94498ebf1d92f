package hosts

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/witan/witan/internal/lazy"
)

// sources names the sites and files in a tool's arguments, which are what the owner could revoke.
// Names outlive an erasure, so an address's path and query go only in asked.
func (e Event) sources() (sources []string, asked string) {
	addresses := e.arguments("url", "urls", "uri")
	if e.Tool == "web_fetch" { // Gemini CLI's takes its addresses in a prompt
		addresses = append(addresses, e.arguments("prompt")...)
	}
	files := e.arguments("file_path", "filePath", "absolute_path", "notebook_path", "path", "paths")
	command := e.command()
	asked = cmp.Or(command, strings.Join(slices.Concat(addresses, files), " "))
	addresses = webAddress.FindAllString(strings.Join(addresses, "\n"), -1)

	dir := cmp.Or(e.Cwd, e.Dir())
	for i, file := range files {
		files[i] = within(dir, file)
	}
	if e.Tool == "read_many_files" { // Gemini CLI's takes patterns
		for _, pattern := range e.arguments("include") {
			files = append(files, existing(within(dir, pattern))...)
		}
	}
	for _, sub := range e.arguments("workdir", "dir_path", "cwd") {
		dir = within(dir, sub)
	}
	for _, address := range slices.Concat(addresses, addressesIn(command)) {
		if u, err := url.Parse(address); err == nil && u.Hostname() != "" {
			sources = append(sources, "web:"+strings.TrimRight(strings.ToLower(u.Hostname()), "."))
		}
	}
	files = append(files, filesIn(command, dir)...)
	for _, file := range files {
		sources = append(sources, "file:"+file)
	}
	for _, file := range files { // what is read through a link falls with the file that it leads to
		if target, err := filepath.EvalSymlinks(file); err == nil {
			sources = append(sources, "file:"+target)
		}
	}
	var distinct []string
	for _, source := range sources {
		if name := sourceName(source); len(distinct) < maxSources && !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	return distinct, asked
}

// arguments returns the strings that the tool was given under any of some names.
func (e Event) arguments(names ...string) (texts []string) {
	input, _ := e.Input.(map[string]any)
	for _, name := range names {
		values, isList := input[name].([]any)
		if !isList {
			values = []any{input[name]}
		}
		for _, value := range values {
			if text, _ := value.(string); strings.TrimSpace(text) != "" {
				texts = append(texts, strings.TrimSpace(text))
			}
		}
	}
	return texts
}

func (e Event) command() string {
	return clip(strings.Join(e.arguments("command", "cmd"), " "), maxReport)
}

func sourceName(source string) string {
	return clip(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, source), maxSource)
}

var (
	// An address is cut after its host, lest the punctuation around it, or another address, be taken for part of it.
	webAddress = lazy.Regexp(`(?i)https?://(?:[^\s/"'<>]*@)?(?:\[[\da-f:.]+\]|[\pL\pN._-]+)`)
	sshAddress = lazy.Regexp(`(?:^|[\s"'/])[\w.-]+@((?:[\w-]+\.)+[a-zA-Z]{2,})[:/]`)
	fetchers   = lazy.Regexp(`\b(?:curl|wget)\s[^|;&\n]*`)
	savesTo    = lazy.Regexp(`^(-[a-zA-Z]*o|--output(-document)?)$`)
	bareHost   = lazy.Regexp(`^(?:[\w-]+\.)+[a-zA-Z]{2,}(?::\d+)?(?:/|$)`)
	shellWord  = lazy.Regexp(`"[^"]*"|'[^']*'|(?:\\.|[^\s"'|;&<>()=` + "`" + `])+`)
)

// addressesIn finds those in a shell command. curl and wget also take one without a scheme.
func addressesIn(command string) []string {
	addresses := webAddress.FindAllString(command, -1)
	for _, remote := range sshAddress.FindAllStringSubmatch(command, -1) {
		addresses = append(addresses, "ssh://"+remote[1])
	}
	for _, fetch := range fetchers.FindAllString(command, -1) {
		words := shellWords(fetch) // the first is the program
		for i, word := range words[1:] {
			if host := bareHost.FindString(word); host != "" && !savesTo.MatchString(words[i]) {
				addresses = append(addresses, "http://"+host)
			}
		}
	}
	return addresses
}

// filesIn finds the words of a shell command that name files. It expands no variable, and runs nothing.
func filesIn(command, dir string) (files []string) {
	words := shellWords(command)
	for i, word := range words[:min(len(words), maxShellWords)] {
		if i > 0 && words[i-1] == "cd" {
			// A host may give the folder from before the command, or from after it.
			if info, err := os.Stat(within(dir, word)); err == nil && info.IsDir() {
				dir = within(dir, word)
			}
			continue
		}
		files = append(files, existing(within(dir, word))...)
	}
	return files
}

// shellWords also splits what is quoted, which may be a command for another shell.
func shellWords(command string) (words []string) {
	for _, word := range shellWord.FindAllString(command, -1) {
		if word[0] != '"' && word[0] != '\'' {
			words = append(words, strings.ReplaceAll(word, `\ `, " "))
			continue
		}
		quoted := word[1 : len(word)-1]
		if words = append(words, quoted); strings.ContainsAny(quoted, " \n(") {
			words = append(words, shellWords(quoted)...)
		}
	}
	return words
}

// existing returns the file of that name, or else those that it matches as a pattern within one folder.
func existing(path string) []string {
	paths := []string{path}
	if _, err := os.Lstat(path); err != nil && !strings.ContainsAny(filepath.Dir(path), "*?[") {
		paths, _ = filepath.Glob(path) // what is no pattern matches nothing
	}
	return slices.DeleteFunc(paths[:min(len(paths), maxSources)], func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

func within(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

package home

import (
	"io"

	"github.com/witan/witan/internal/hint"
)

// SignIns returns what SaveSignIns last kept, or nil.
func (h *Home) SignIns() ([]byte, error) {
	if h.Dir == "" || !h.folder.has(SignInsFile) {
		return nil, nil
	}
	file, err := h.folder.disk.Open(h.Dir.Path(SignInsFile))
	if err != nil {
		return nil, hint.With(err, checkDisk)
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	return text, hint.With(err, checkDisk)
}

// SaveSignIns durably replaces the wrapped servers' tokens, or with nil removes
// them. They have a file of their own, since the store keeps old values for a
// while and goes into backups. A home in memory keeps nothing.
func (h *Home) SaveSignIns(text []byte) error {
	switch {
	case h.Dir == "":
		return nil
	case !h.InPlace():
		return h.Dir.Gone()
	case text == nil:
		return hint.With(h.folder.remove(SignInsFile, SignInsFile+draftSuffix), checkDisk)
	}
	return hint.With(h.folder.write(SignInsFile, text), checkDisk)
}

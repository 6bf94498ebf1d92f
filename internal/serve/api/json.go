package api

import (
	stdjson "encoding/json"
	"io"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/witan/witan/internal/text/jsonshape"
)

var encoding = json.JoinOptions(jsonv1.DefaultOptionsV1(),
	json.FormatNilSliceAsNull(false), json.FormatNilMapAsNull(false), jsontext.EscapeForHTML(false))

// WriteJSON writes v on one line as encoding/json would, except that an empty
// list is always an array and never null.
func WriteJSON(w io.Writer, v any) error {
	line, err := json.Marshal(v, encoding)
	if err != nil {
		return err
	}
	_, err = w.Write(append(line, '\n'))
	return err
}

func readJSON(body []byte, v any) error {
	if err := (jsonshape.Limits{Depth: maxBodyDepth, Values: maxBodyValues}).Check(body); err != nil {
		return err
	}
	return stdjson.Unmarshal(body, v)
}

// schemaName keeps apart the types of different packages that share a name.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	pkg := path.Base(t.PkgPath())
	if t.PkgPath() == "" || pkg == "api" {
		return name
	}
	return strings.ToUpper(pkg[:1]) + pkg[1:] + "." + name
}

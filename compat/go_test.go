package compat

import (
	"go/constant"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	_ "github.com/witan/witan" // so that a change to it ends go's caching of this test
)

const module = "github.com/witan/witan"

func TestGoAPI(t *testing.T) {
	var public []string
	for _, p := range must(packages.Load(&packages.Config{Mode: packages.NeedName, Dir: ".."}, "./...")) {
		if p.Name != "main" && !strings.Contains(p.PkgPath, "/internal/") {
			public = append(public, p.PkgPath)
		}
	}
	loaded := must(packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, public...))
	if packages.PrintErrors(loaded) > 0 {
		t.FailNow()
	}
	api := goAPI{facts{}, t}
	for _, p := range loaded {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				api.object(strings.TrimPrefix(p.PkgPath, module+"/")+"."+name, object)
			}
		}
	}
	api.check(t, "go.txt")
}

type goAPI struct {
	facts
	t *testing.T
}

func (api goAPI) object(name string, object types.Object) {
	name = strings.Replace(name, module, "witan", 1)
	switch object := object.(type) {
	case *types.Const:
		api.add("%s const %s", name, api.spell(object.Type()))
		// A plain number is a limit or a format's version, and may rise.
		if _, plain := object.Type().(*types.Basic); !plain || object.Val().Kind() == constant.String {
			api.add("%s = %s", name, object.Val().ExactString())
		}
	case *types.Var:
		api.add("%s var %s", name, api.spell(object.Type()))
	case *types.Func:
		api.add("%s %s", name, api.spell(object.Type()))
	case *types.TypeName:
		api.members(name, types.Unalias(object.Type()))
	}
}

func (api goAPI) members(name string, t types.Type) {
	if types.Comparable(t) && !types.IsInterface(t) {
		api.add("%s comparable", name)
	}
	switch underlying := t.Underlying().(type) {
	case *types.Interface:
		owner := api.add("%s type interface", name)
		for method := range underlying.Methods() {
			// Users' own types implement it, so each method is a demand on them.
			api.facts[name+"."+method.Name()+" method "+api.spell(method.Type())] = fact{burdens: owner}
		}
		return
	case *types.Struct:
		api.add("%s type struct", name)
		api.fields(name, underlying)
	default:
		api.add("%s type %s", name, api.spell(underlying))
	}
	onValue := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		m := method.Obj()
		if !m.Exported() {
			continue
		}
		line := name + "." + m.Name() + " method " + api.spell(m.Type())
		if onValue.Lookup(m.Pkg(), m.Name()) == nil {
			api.add("%s on pointer", line)
		} else {
			api.facts[line] = fact{implies: line + " on pointer"}
		}
	}
}

func (api goAPI) fields(name string, s *types.Struct) {
	for field := range s.Fields() {
		inner, isStruct := field.Type().Underlying().(*types.Struct)
		switch {
		case field.Exported() && field.Embedded():
			api.add("%s.%s embedded %s", name, field.Name(), api.spell(field.Type()))
		case field.Exported():
			api.add("%s.%s field %s", name, field.Name(), api.spell(field.Type()))
		case field.Embedded() && isStruct:
			api.fields(name, inner)
		}
	}
}

// spell writes a type without the names of parameters, which are free to change.
func (api goAPI) spell(t types.Type) string {
	return types.TypeString(unnamed(t), func(p *types.Package) string {
		if strings.Contains(p.Path(), "/internal/") {
			api.t.Errorf("the public API exposes %s", t)
		}
		return p.Name()
	})
}

func unnamed(t types.Type) types.Type {
	signature, ok := t.(*types.Signature)
	if !ok || signature.TypeParams() != nil {
		return t
	}
	strip := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(v.Pos(), nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(signature.Params()), strip(signature.Results()), signature.Variadic())
}

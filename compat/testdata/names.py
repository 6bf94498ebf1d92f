"""Prints the public names of the Python files given, without importing them.

A parameter's line is followed by a tab and its function's line.
"""

import ast
import sys
from pathlib import Path


def describe(name, node):
    if isinstance(node, ast.ClassDef):
        print(name, "class")
        for base in node.bases:
            print(name, "extends", ast.unparse(base))
        for member, child in definitions(node):
            if not member.startswith("_") or member.endswith("__"):
                describe(f"{name}.{member}", child)
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        describe_function(name, node)
    elif isinstance(node, ast.AnnAssign):
        describe_type(f"{name} field", node.annotation)
    else:
        describe_type(f"{name} =", node.value)


def describe_type(line, node):
    if not ast.unparse(node).startswith("Literal["):
        print(line, ast.unparse(node))
        return
    for choice in node.slice.elts:  # one a line, so that more can be added
        print(line, "may be", ast.unparse(choice))


def describe_function(name, node):
    owner = f"{name} {'async ' * isinstance(node, ast.AsyncFunctionDef)}def -> {ast.unparse(node.returns)}"
    print(owner)
    given = node.args
    positional = given.posonlyargs + given.args
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults + given.kw_defaults
    for position, (parameter, default) in enumerate(zip(positional + given.kwonlyargs, defaults, strict=True)):
        if parameter.arg == "self":
            continue
        line = f"{name}({parameter.arg})"
        print(f"{line} {ast.unparse(parameter.annotation)}{'' if default else ' required'}\t{owner}")
        if default:
            print(line, "default", ast.unparse(default))
        if parameter in positional:
            print(line, "position", position)


def definitions(parent):
    for node in parent.body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield node.name, node
        elif isinstance(node, ast.AnnAssign):
            yield node.target.id, node
        elif isinstance(node, ast.Assign):
            yield ast.unparse(node.targets[0]), node


modules = {path.stem: dict(definitions(ast.parse(path.read_text("utf-8")))) for path in map(Path, sys.argv[1:])}
private = {name: node for stem, names in modules.items() if stem.startswith("_") for name, node in names.items()}
for stem, names in modules.items():
    if "__all__" in names:
        for name in ast.literal_eval(names["__all__"].value):
            describe(f"witan.{stem}.{name}".replace(".__init__", ""), (private | names)[name])

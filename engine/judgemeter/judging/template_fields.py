"""How a template refers to an item's fields, read from Jinja's syntax tree."""

from collections.abc import Iterator, Set

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

# The keys that lead to a field, from the item down: `order.items` is ("order", "items").
FieldPath = tuple[str, ...]

# The tree lists the children of these nodes in another order than they are written in.
_AS_WRITTEN = {nodes.CondExpr: ("expr1", "test", "expr2"), nodes.For: ("iter", "test", "body", "else_")}


class KeysBeforeMethods(NodeTransformer):
    """Makes `order.items` read the key "items". Jinja would take the dict's method of that name."""

    def __init__(self, tree: nodes.Template) -> None:
        # A call, as in `order.items()`, does mean the method.
        self._called = {id(call.node) for call in tree.find_all(nodes.Call)}

    def visit_Getattr(self, node: nodes.Getattr) -> nodes.Expr:
        self.generic_visit(node)
        if id(node) in self._called or not hasattr(dict, node.attr):
            return node
        return nodes.Getitem(node.node, nodes.Const(node.attr), "load", lineno=node.lineno)


def field_paths(node: nodes.Node, variables: Set[str]) -> Iterator[FieldPath]:
    """The fields that `node` reads, in the order written. Only `variables` can name a field."""
    if path := _path(node):
        if path[0] in variables:
            yield path[1:] if path[0] == "item" and path[1:] else path
        # The default in `order.get("note", comment)` may be a field too.
        for call in (node, *node.find_all(nodes.Call)):
            for default in call.iter_child_nodes(only=["args"]):
                yield from field_paths(default, variables)
        return
    for name in _AS_WRITTEN.get(type(node), node.fields):
        visible = variables - _local_names(node) if name in ("body", "test") else variables
        for child in node.iter_child_nodes(only=[name]):
            # In `order.keys()`, the field is `order`.
            is_method = isinstance(node, nodes.Call) and name == "node"
            yield from field_paths(
                child.node if is_method and isinstance(child, nodes.Getattr) else child, visible
            )


def _path(node: nodes.Node) -> FieldPath:
    """The path that a chain such as `(a.get("b") or {})["c"].d` spells; empty for any other node."""
    match node:
        case nodes.Name(ctx="load"):
            return (node.name,)
        case nodes.Or(right=nodes.Dict(items=[])):
            return _path(node.left)
        case (
            nodes.Getattr(node=parent, attr=key)
            | nodes.Getitem(node=parent, arg=nodes.Const(value=str(key)))
            | nodes.Call(node=nodes.Getattr(node=parent, attr="get"), args=[nodes.Const(value=str(key)), *_])
        ):
            return (*above, key) if (above := _path(parent)) else ()
    return ()


def _local_names(node: nodes.Node) -> set[str]:
    """The names that a loop, a macro or a `with` block binds for its body."""
    if not isinstance(node, nodes.For | nodes.Macro | nodes.CallBlock | nodes.With):
        return set()
    bound = node.iter_child_nodes(only=["target", "targets", "args"])
    return {
        name.name
        for one in bound
        for name in (one, *one.find_all(nodes.Name))
        if isinstance(name, nodes.Name)
    }

"""Rewrites a template so that it prints the name of each item value, and still takes the item's branches."""

from collections.abc import Set

from jinja2 import nodes

from judgemeter.judging.template_fields import field_paths


def with_placeholders(tree: nodes.Template, variables: Set[str]) -> nodes.Template:
    """`variables` are the names that come from the item."""
    names = {*variables}
    for node in tree.find_all((nodes.Assign, nodes.For)):
        assert isinstance(node, nodes.Assign | nodes.For)
        if _prints(node.node if isinstance(node, nodes.Assign) else node.iter, names):
            bound = (node.target, *node.target.find_all(nodes.Name))
            names |= {name.name for name in bound if isinstance(name, nodes.Name)}
    for output in tree.find_all(nodes.Output):
        output.nodes = [_placeholder(child, names) for child in output.nodes]
    return tree


def _prints(node: nodes.Node, names: Set[str]) -> bool:
    """Whether an item's value can be part of the result. A condition or a key only chooses the result."""
    if isinstance(node, nodes.Name):
        return node.name in names
    return any(_prints(child, names) for child in node.iter_child_nodes(exclude=("test", "arg")))


def _placeholder(node: nodes.Expr, names: Set[str]) -> nodes.Expr:
    if not _prints(node, names):
        return node
    if isinstance(node, nodes.CondExpr):
        node.expr1 = _placeholder(node.expr1, names)
        node.expr2 = node.expr2 and _placeholder(node.expr2, names)
        return node
    if isinstance(node, nodes.Concat):
        node.nodes = [_placeholder(child, names) for child in node.nodes]
        return node
    return nodes.Const(f"[{'.'.join(next(field_paths(node, names), ('...',)))}]", lineno=node.lineno)

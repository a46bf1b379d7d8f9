"""Each export, beside SymPy printing the same expressions, or onnx building the same graph."""

import runpy
from pathlib import Path

from benchmarking import Row

from features import SIZES, Step, cases
from features.inputs import SHAPES, exported, table, trained
from features.timing import LIBRARY, command, job, output, versus

# The nearest of SymPy's printers.
PRINTERS = {"text": "sstr", "python": "pycode", "c": "ccode", "sql": "ccode", "latex": "latex"}
PRINTERS |= {"sympy": "srepr", "sexp": "srepr"}


def export(model: Path, format: str) -> Step:
    """Loading counts, as a loaded model may keep what an export has worked out."""
    from parallelgp import load_model

    return lambda: load_model(model).export(format)


def sympy_print(module: Path, format: str) -> Step:
    """Each term is printed once, as we print it."""
    import sympy

    model, printer = runpy.run_path(str(module)), getattr(sympy, PRINTERS[format])
    names = dict(zip(model["TERMS"], sympy.numbered_symbols("t"), strict=False))
    with sympy.evaluate(False):
        expressions = [*names, *(score.xreplace(names) for score in model["SCORES"].values())]
    return lambda: [printer(expression, order="none") for expression in expressions]


def onnx_build(path: Path) -> Step:
    import onnx
    from onnx import helper

    def step() -> bytes:
        graph, nodes = onnx.load(path, "protobuf").graph, []
        for node in graph.node:
            attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            nodes.append(helper.make_node(node.op_type, node.input, node.output, **attributes))
        built = helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
        return helper.make_model(built).SerializeToString()

    return step


@cases("export", [*PRINTERS, "onnx"], ["python", "command"], SIZES)
def exporting(format: str, interface: str, size: str) -> Row:
    model = trained(data := table(*SHAPES[size]))
    if interface == "python":
        ours = job(interface, export, model, format)
    else:
        ours = command(interface, "export", model, "--format", format, "--out", output("model"))
    if format == "onnx":
        peer = job(interface, onnx_build, exported(model, format))
        return versus(data.rows, ours, peer, "baseline: onnx, copying the graph", LIBRARY)
    peer = job(interface, sympy_print, exported(model, "sympy"), format)
    return versus(data.rows, ours, peer, f"baseline: SymPy's {PRINTERS[format]}")

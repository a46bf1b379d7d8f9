"""An ONNX graph, for a runtime with opset 19."""

from parallelgp.model.model import Model

SUFFIX = ".onnx"


def export(model: Model) -> bytes:
    from parallelgp.model.export.onnx_graph import onnx_bytes

    return onnx_bytes(model)

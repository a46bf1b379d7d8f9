"""The model as an ONNX graph in float64, with an input for each column."""

import json
import sys
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from parallelgp.expression.nodes import Equals, Input, Number
from parallelgp.model.export.names import Names, labels_of_one_type, require_plain_strings
from parallelgp.model.export.steps import Step, Steps
from parallelgp.model.model import Model

OPSET, IR_VERSION = 19, 9  # the first whose Equal takes strings
OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div"}  # the others have our names
ROWS = "rows"


def onnx_bytes(model: Model) -> bytes:
    require_plain_strings(model, "ONNX")
    graph, n_classes = Graph(model), len(model.classes)
    labels = np.array(labels_of_one_type(model), dtype=model.labels.dtype)
    scores = _finite(graph, graph.scores())
    positions = _winners(graph, scores)
    if model.threshold is not None:  # a tensor has no null, so no class is empty text
        labels = np.array([*map(str, model.labels.tolist()), ""], dtype=object)
        best = graph.node("ReduceMax", scores, graph.constant([1]), keepdims=0)
        is_silent = graph.node("Less", best, graph.constant(model.threshold))
        positions = graph.node("Where", is_silent, graph.constant(n_classes), positions)
    prediction = graph.node("Gather", graph.constant(labels), positions, name="prediction")
    probabilities = graph.node("Softmax", scores, axis=1, name="probabilities")
    inputs = [
        helper.make_tensor_value_info(
            name, TensorProto.STRING if name in model.text_columns else TensorProto.DOUBLE, [ROWS]
        )
        for name in graph.columns
    ]
    outputs = [
        helper.make_tensor_value_info(
            prediction, helper.np_dtype_to_tensor_dtype(labels.dtype), [ROWS]
        ),
        helper.make_tensor_value_info(probabilities, TensorProto.DOUBLE, [ROWS, n_classes]),
    ]
    read = {name for node in graph.nodes for name in node.input}
    constants = [constant for constant in graph.constants if constant.name in read]
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "classifier", inputs, outputs, constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="parallelgp",
    )
    facts = {"target": model.target, "classes": model.labels.tolist()}
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in facts.items()})
    return proto.SerializeToString()


class Graph:
    """Its methods add nodes, and take and return the names of tensors."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.columns = model.used_columns or model.columns[:1]  # one is needed to count the rows
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._names = Names(self.columns)
        self._steps = Steps(model)
        self._needed = self._steps.leading_to(self._steps.scores)
        self._signed_zeros = any(step.may_divide_by_zero for step in self._needed)

    def node(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        output = self._names.new(name or operator.lower())
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        name = self._names.new("constant")
        if isinstance(value, float):  # most are, and this is several times quicker
            tensor = TensorProto(name=name, data_type=TensorProto.DOUBLE, double_data=[value])
        else:
            array = np.array(value, dtype=object if isinstance(value, str) else None)
            tensor = numpy_helper.from_array(array, name)
        self.constants.append(tensor)
        return name

    def scores(self) -> str:
        """Rows x classes."""
        tensors: dict[Step, str] = {}
        for step in self._needed:
            tensors[step] = self._step(step, [tensors[operand] for operand in step.operands])
        rows, axis = self.node("Shape", self.columns[0]), self.constant([1])
        full = [self.node("Expand", tensors[score], rows) for score in self._steps.scores]
        return self.node("Concat", *[self.node("Unsqueeze", each, axis) for each in full], axis=1)

    def _step(self, step: Step, operands: list[str]) -> str:
        if step.source is not None:
            return self._input(step.source)
        match step.operation:
            case "number" if _passes_for_neutral(step.number):
                rows = self.node("Shape", self.columns[0])
                return self.node("Expand", self.constant(step.number), rows)
            case "number":
                return self.constant(step.number)
            case "/" if step.operands[0].number == 1:  # onnxruntime would turn 1/a * b into b/a
                return self.node("Reciprocal", operands[1])
            case "cos":  # onnxruntime long had no Cos for float64
                sine = self.node("Sin", self.node("Mul", operands[0], self.constant(0.5)))
                square = self.node("Mul", sine, sine)
                return self.node("Sub", self.constant(1.0), self.node("Add", square, square))
            case "if_le":
                return self._choice(self.node("LessOrEqual", *operands[:2]), *operands[2:])
            case "minimum" | "maximum":  # ONNX leaves open what Min and Max do with NaN
                wins = self.node("Less" if step.operation == "minimum" else "Greater", *operands)
                return self._choice(
                    self.node("Or", wins, self.node("IsNaN", operands[0])), *operands
                )
        return self.node(OPERATORS.get(step.operation, step.operation.capitalize()), *operands)

    def _input(self, source: Input) -> str:
        cells = source.column
        if cells in self.model.text_columns:
            wanted = source.category if isinstance(source, Equals) else ""
            test = self.node("Equal", cells, self.constant(wanted))
        else:
            test = self.node("Or", self.node("IsNaN", cells), self.node("IsInf", cells))
        if isinstance(source, Number):
            return self._choice(test, self.constant(float(source.fill)), cells)
        return self.node("Cast", test, to=TensorProto.DOUBLE)

    def _choice(self, test: str, chosen: str, other: str) -> str:
        if not self._signed_zeros:
            return self.node("Where", test, chosen, other)
        # In onnxruntime, only Where's last input keeps the sign of a zero. It would undo a Not.
        one, opposite = self.constant(1.0), self.node("Xor", test, self.constant(True))
        factors = self.node("Where", opposite, one, chosen), self.node("Where", test, one, other)
        return self.node("Mul", *factors)


def _passes_for_neutral(number: Any) -> bool:
    """onnxruntime drops a sum with a scalar that is 0 in float32, and a product with one of 1."""
    return number not in (0, 1) and (abs(number) < 1e-37 or abs(number - 1) < 1e-6)


def _finite(graph: Graph, scores: str) -> str:
    lowest, largest = graph.constant(-sys.float_info.max), graph.constant(sys.float_info.max)
    defined = graph.node("Where", graph.node("IsNaN", scores), lowest, scores)
    return graph.node("Clip", defined, lowest, largest)


def _winners(graph: Graph, scores: str) -> str:
    """The position of each row's label. ArgMax takes the first on a tie."""
    return graph.node("ArgMax", scores, axis=1, keepdims=0)

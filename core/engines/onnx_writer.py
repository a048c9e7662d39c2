"""Writing networks as ONNX graphs with 8-bit weights, when a model is installed."""

import io
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from core.engines.onnx_runtime import PROBE

CONTRIB = "com.microsoft"
_PAGE = 65536
"""Weights start at a multiple of every system's page size, so that they are mapped and not read."""


class Graph:
    """Writes weights out as they are added, so that only one is in memory at a time."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._graph = onnx.GraphProto(name="network")

    def op(self, kind: str, *inputs: Any, domain: str = "", outputs: int = 1, **attributes: Any) -> Any:
        """Inputs that are not names become constants."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        results = [f"n{len(self._graph.node)}_{number}" for number in range(outputs)]
        self._graph.node.append(helper.make_node(kind, names, results, domain=domain, **attributes))
        return results[0] if outputs == 1 else results

    def constant(self, value: Any) -> str:
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        name = f"c{len(self._graph.initializer)}"
        if array.nbytes < _PAGE:
            self._graph.initializer.append(numpy_helper.from_array(array, name))
            return name
        self._weights.write(bytes(-self._weights.tell() % _PAGE))
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = self._graph.initializer.add(name=name, dims=array.shape, data_type=kind)
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": Path(self._weights.name).name, "offset": self._weights.tell(), "length": array.nbytes}
        for key, entry in place.items():
            tensor.external_data.add(key=key, value=str(entry))
        self._weights.write(array.tobytes())
        return name

    def input(self, name: str, shape: list[int | None], kind: int = TensorProto.FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str, kind: int = TensorProto.FLOAT) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, kind, None))

    def save(self, path: Path) -> None:
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB, 1)]
        path.write_bytes(helper.make_model(self._graph, opset_imports=operators, ir_version=10).SerializeToString())

    def peak(self, x: str) -> Any:
        """The greatest magnitude along the last of three axes. GlobalMaxPool is several times as fast as ReduceMax."""
        return self.op("Max", self.op("GlobalMaxPool", self.op("Abs", x)), 1e-12)

    def quantised(self, x: str) -> tuple[str, str]:
        """`x` has the shape (1, positions, width). Each position has a scale, as outliers would ruin a shared one."""
        scale = self.op("Div", self.peak(x), 127.0)
        middle = numpy_helper.from_array(np.array([128], np.uint8))
        zeros = self.op("ConstantOfShape", self.op("Shape", x, start=1, end=2), value=middle)
        return self.op("QuantizeLinear", x, self.op("Reshape", scale, [-1]), zeros, axis=1), scale

    def product(self, quantised: tuple[str, str], weight: np.ndarray) -> Any:
        """`weight` has the shape (outputs, inputs). Open the graph with unsigned weights where the CPU `saturates`."""
        values, scales = quantise_rows(weight)
        inputs = (quantised[0], values.T, 1.0, 1 / scales, np.uint8(128))
        return self.op("Mul", self.op("MatMulIntegerToFloat", *inputs, domain=CONTRIB), quantised[1])


def quantise_rows(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight as int8, and what each row was multiplied by."""
    rows = weight.reshape(len(weight), -1)
    scales = 127 / np.maximum(np.abs(rows).max(axis=1), np.float32(1e-12))
    return np.rint(rows * scales[:, None]).astype(np.int8).reshape(weight.shape), scales


def write_probe(folder: Path) -> None:
    """The tiny graph that `saturates` runs."""
    graph = Graph(io.BytesIO())
    rows = graph.input("rows", [2, 64], TensorProto.UINT8)
    graph.output("product", graph.op("MatMulInteger", rows, np.full((64, 2), 127, np.int8)), TensorProto.INT32)
    graph.save(folder / PROBE)

"""Rewrites a Piper network, once at install, into one that computes the same sound sooner and loads faster.

Most of the time goes to one-dimensional convolutions. ONNX Runtime has much faster NCHWc kernels, which keep channels
in blocks as wide as the CPU's vectors, but it uses them only in two dimensions. So this writes them into the graph.
The result suits only CPUs with that vector width.

The network is also cut in two, before the layers that work at close to the sample rate. Those can then run on a piece
at a time, which takes megabytes where a whole sentence takes hundreds.
"""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions

_BLOCKED = "com.microsoft.nchwc"
# Channels are whole blocks of the widest kind, so that on another CPU a graph is wrong but stays within its buffers.
_WIDEST_BLOCK = 16


def tune(original: Path, front: Path, back: Path) -> None:
    model = onnx.load_model_from_string(original.read_bytes())
    seam = [node for node in model.graph.node if node.op_type == "ConvTranspose"][1].input[0]
    seam_value = helper.make_tensor_value_info(seam, onnx.TensorProto.FLOAT, [1, None, None])
    halves = ((front, list(model.graph.input), seam_value), (back, [seam_value], model.graph.output[0]))
    block = _block_size()
    for path, inputs, output in halves:
        part = _part(model, inputs, output)
        if block:
            _Rewriter(part.graph, block).rewrite()
            part.opset_import.append(helper.make_opsetid(_BLOCKED, 1))
        # Folding the constants now saves most of the time that loading takes.
        options = _quiet_options()
        options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(path)
        InferenceSession(part.SerializeToString(), options, ["CPUExecutionProvider"])


def _part(model: onnx.ModelProto, inputs: list[onnx.ValueInfoProto], output: onnx.ValueInfoProto) -> onnx.ModelProto:
    given, needed, nodes = {value.name for value in inputs}, {output.name}, []
    for node in reversed(model.graph.node):
        if needed.intersection(node.output):
            nodes.append(node)
            needed |= set(node.input) - given
    weights = [tensor for tensor in model.graph.initializer if tensor.name in needed]
    graph = helper.make_graph(nodes[::-1], output.name, inputs, [output], weights)
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)


def _quiet_options() -> SessionOptions:
    options = SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return options


def _block_size() -> int | None:
    """Four channels are padded to one block. None on a CPU without these kernels."""
    node = helper.make_node("ReorderInput", ["x"], ["y"], domain=_BLOCKED)
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, None, 1, 1]) for name in "xy")
    operators = [helper.make_opsetid("", 15), helper.make_opsetid(_BLOCKED, 1)]
    model = helper.make_model(helper.make_graph([node], "probe", [x], [y]), opset_imports=operators, ir_version=8)
    try:
        session = InferenceSession(model.SerializeToString(), _quiet_options(), ["CPUExecutionProvider"])
    except Exception:  # ONNX Runtime's errors have no common type
        return None
    return int(session.run(None, {"x": np.zeros((1, 4, 1, 1), np.float32)})[0].shape[1])


def _as_convolution(weight: np.ndarray, stride: int, pad: int, block: int) -> np.ndarray:
    """A transposed convolution's weight, as three taps that give each of its phases as channels of their own."""
    inputs, outputs, size = weight.shape
    taps = np.zeros((outputs // block, stride, block, inputs, 3), np.float32)
    for phase, tap in np.ndindex(stride, 3):
        if 0 <= (at := phase + pad - (tap - 1) * stride) < size:
            taps[:, phase, :, :, tap] = weight[:, :, at].T.reshape(-1, block, inputs)
    return taps.reshape(-1, inputs, 3)


class _Rewriter:
    """Values stay in blocks from one convolution to the next, and are reordered only for other operators."""

    def __init__(self, graph: onnx.GraphProto, block: int) -> None:
        self._graph, self._block = graph, block
        self._weights = {tensor.name: tensor for tensor in graph.initializer}
        self._scalars = {
            node.output[0] for node in graph.node if node.op_type == "Constant" and not node.attribute[0].t.dims
        }
        self._uses = Counter(name for node in graph.node for name in node.input)
        self._nodes: list[onnx.NodeProto] = []
        self._blocked: dict[str, str] = {}
        self._channels: dict[str, int] = {}
        """The channel count of each value that so far exists only in blocks."""

    def rewrite(self) -> None:
        for node in self._graph.node:
            if not (self._convolve(node) or self._stay_in_blocks(node)):
                for name in node.input:
                    self._unblock(name)
                self._nodes.append(onnx.NodeProto.FromString(node.SerializeToString()))
        self._unblock(self._graph.output[0].name)
        self._graph.ClearField("node")
        self._graph.node.extend(self._nodes)

    def _add(self, kind: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """Inputs that are not names become constants."""
        output = f"tuned{len(self._nodes)}"
        names = [value if isinstance(value, str) else f"{output}_{at}" for at, value in enumerate(inputs)]
        for name, value in zip(names, inputs, strict=True):
            if not isinstance(value, str):
                self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _in_blocks(self, name: str) -> str:
        if name not in self._blocked:
            self._blocked[name] = self._add("ReorderInput", self._add("Unsqueeze", name, [2]), domain=_BLOCKED)
        return self._blocked[name]

    def _unblock(self, name: str) -> None:
        if channels := self._channels.pop(name, None):
            # ReorderOutput refuses to drop a whole block of padding, which it would have to where blocks are narrow.
            spare = -channels % _WIDEST_BLOCK
            plain = self._add("ReorderOutput", self._blocked[name], domain=_BLOCKED, channels=channels + spare)
            self._add("Squeeze", self._add("Slice", plain, [0], [channels], [1]) if spare else plain, [2])
            self._nodes[-1].output[0] = name

    def _convolve(self, node: onnx.NodeProto) -> bool:
        if node.op_type not in ("Conv", "ConvTranspose") or node.input[1] not in self._weights:
            return False
        block, facts = self._block, {fact.name: helper.get_attribute_value(fact) for fact in node.attribute}
        weight, *biases = (numpy_helper.to_array(self._weights[name]) for name in node.input[1:])
        upsampling = node.op_type == "ConvTranspose"
        inputs, channels = weight.shape[:2] if upsampling else weight.shape[1::-1]
        if facts["group"] != 1 or weight.shape[2] == 1 or inputs % _WIDEST_BLOCK:
            return False
        bias = biases[0] if biases else np.zeros(channels, np.float32)
        (stride,), (dilation,), (before, after) = facts["strides"], facts["dilations"], facts["pads"]
        if upsampling:
            weight, before, after = _as_convolution(weight, stride, before, block), 1, 1
            bias = bias.reshape(-1, 1, block).repeat(stride, axis=1).ravel()
        spare = (0, -len(weight) % _WIDEST_BLOCK)
        weight, bias = np.pad(weight, (spare, (0, 0), (0, 0))), np.pad(bias, spare)
        ordered = weight.reshape(len(weight) // block, block, inputs // block, block, -1).transpose(0, 2, 4, 3, 1)
        result = self._add(
            "Conv",
            self._in_blocks(node.input[0]),
            ordered.reshape(len(weight), inputs, 1, -1),
            bias,
            domain=_BLOCKED,
            dilations=[1, dilation],
            pads=[0, before, 0, after],
        )
        if upsampling:
            phases = self._add("Reshape", result, [channels // block, stride, -1, block])
            result = self._add("Reshape", self._add("Transpose", phases, perm=[0, 2, 1, 3]), [1, channels, 1, -1])
        self._blocked[node.output[0]], self._channels[node.output[0]] = result, channels
        return True

    def _stay_in_blocks(self, node: onnx.NodeProto) -> bool:
        values = [name for name in node.input if name not in self._scalars]
        if node.op_type not in ("Add", "Div", "LeakyRelu") or not values or not set(values) <= set(self._channels):
            return False
        inputs, last = [self._blocked.get(name, name) for name in node.input], self._nodes[-1]
        fresh = [name for name in values if self._blocked[name] == last.output[0] and self._uses[name] == 1]
        if node.op_type == "Add" and len(values) == 2 and fresh and (last.op_type, len(last.input)) == ("Conv", 3):
            inputs.remove(result := last.output[0])
            last.input.extend(inputs)  # The kernel adds its result to a fourth input.
        else:
            result = self._add(node.op_type, *inputs)
            self._nodes[-1].attribute.extend(node.attribute)
        self._blocked[node.output[0]], self._channels[node.output[0]] = result, self._channels[values[0]]
        return True

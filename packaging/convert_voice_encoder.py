"""Makes resources/voice_encoder/encoder.onnx from Resemblyzer's weights, without PyTorch.

pip download --no-deps resemblyzer==0.1.4
python packaging/convert_voice_encoder.py Resemblyzer-0.1.4-py3-none-any.whl resources/voice_encoder/encoder.onnx
"""

import math
import pickle
import sys
import zipfile
from collections import OrderedDict
from typing import IO, Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SIZE = 256


class _Checkpoint(pickle.Unpickler):
    """Builds dictionaries and tuples only, so the file can run no code."""

    def find_class(self, module: str, name: str) -> Any:
        return OrderedDict if name == "OrderedDict" else lambda *arguments: arguments

    def persistent_load(self, storage: Any) -> Any:
        return storage[2]


def read_weights(file: IO[bytes]) -> dict[str, np.ndarray]:
    *_, checkpoint, keys = (_Checkpoint(file).load() for _ in range(5))
    stored = {key: np.frombuffer(file.read(4 * int.from_bytes(file.read(8), "little")), "<f4") for key in keys}
    tensors = checkpoint["model_state"].items()
    return {name: stored[key][at : at + math.prod(shape)].reshape(shape) for name, (key, at, shape, *_) in tensors}


def build(weights: dict[str, np.ndarray]) -> onnx.ModelProto:
    graph = onnx.GraphProto(name="voice encoder")

    def op(kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        name = f"n{len(graph.node)}"
        names = [value if isinstance(value, str) else f"{name}_in{n}" for n, value in enumerate(inputs)]
        constants = [(value, own) for value, own in zip(inputs, names, strict=True) if not isinstance(value, str)]
        graph.initializer.extend(numpy_helper.from_array(np.asarray(value), own) for value, own in constants)
        graph.node.append(helper.make_node(kind, names, [f"{name}_{n}" for n in range(outputs)], **attributes))
        return graph.node[-1].output[0] if outputs == 1 else graph.node[-1].output

    def as_float16(array: np.ndarray) -> Any:
        return op("Cast", array.astype(np.float16), to=TensorProto.FLOAT)

    def gates(name: str) -> np.ndarray:
        """An LSTM's weights, with the gates moved from PyTorch's order into ONNX's."""
        return np.concatenate([np.split(weights[f"lstm.{name}"], 4)[gate] for gate in (0, 3, 1, 2)])[None]

    x = "mels"
    for layer in range(3):
        matrices = [gates(f"weight_{part}_l{layer}") for part in ("ih", "hh")]
        bias = np.hstack([gates(f"bias_{part}_l{layer}") for part in ("ih", "hh")])
        if layer == 0:  # Its input is a power spectrum, whose range is far too wide for 8 bits.
            x, last = op("LSTM", x, *map(as_float16, matrices), bias, "lengths", outputs=2, hidden_size=SIZE)
        else:  # The weights get 7 bits, so that the products can't saturate on x86 without VNNI.
            scales = [np.abs(matrix).max(axis=2) / 63 for matrix in matrices]
            whole = [np.rint(m.swapaxes(1, 2) / s).astype(np.int8) for m, s in zip(matrices, scales, strict=True)]
            scaling = [value for scale in scales for value in (scale, np.zeros(scale.shape, np.int8))]
            inputs = (op("Squeeze", x, [1]), *whole, bias, "lengths", "", "", "", *scaling)
            x, last = op("DynamicQuantizeLSTM", *inputs, outputs=2, hidden_size=SIZE, domain="com.microsoft")
    x = op("Gemm", op("Squeeze", last, [0]), as_float16(weights["linear.weight"]), weights["linear.bias"], transB=1)
    graph.input.append(helper.make_tensor_value_info("mels", TensorProto.FLOAT, ["steps", "batch", 40]))
    graph.input.append(helper.make_tensor_value_info("lengths", TensorProto.INT32, ["batch"]))
    graph.output.append(helper.make_tensor_value_info(op("Relu", x), TensorProto.FLOAT, ["batch", SIZE]))
    operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=operators, ir_version=10)


if __name__ == "__main__":
    with zipfile.ZipFile(sys.argv[1]) as wheel, wheel.open("resemblyzer/pretrained.pt") as pretrained:
        onnx.save(build(read_weights(pretrained)), sys.argv[2])

# Tests and benchmarks import ONNX Runtime through other libraries too, so its telemetry is turned off before them.
import core  # noqa: F401

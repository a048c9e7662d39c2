"""ONNX Runtime sessions that share the machine with the other stages of a dub."""

from pathlib import Path

from onnxruntime import InferenceSession, SessionOptions


def open_graph(path: Path, threads: int = 1, unsigned_weights: bool = False) -> InferenceSession:
    options = SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_mem_pattern = False
    # A spinning thread would take a core from translation and voices.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned_weights)))
    return InferenceSession(path, options, ["CPUExecutionProvider"])

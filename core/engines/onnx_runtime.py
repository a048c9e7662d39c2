"""ONNX Runtime sessions that share the machine with the other stages of a dub."""

from pathlib import Path

import numpy as np
from onnxruntime import (
    InferenceSession,
    OrtAllocatorType,
    OrtArenaCfg,
    OrtMemoryInfo,
    OrtMemType,
    SessionOptions,
    create_and_register_allocator,
)

PROBE = "saturation.onnx"

# A process can register only one shared arena. It is empty until a session uses it.
create_and_register_allocator(
    OrtMemoryInfo("Cpu", OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, OrtMemType.DEFAULT), OrtArenaCfg({})
)


def open_graph(
    path: Path, threads: int = 1, unsigned_weights: bool = False, shares_arena: bool = False
) -> InferenceSession:
    """Graphs that take turns need less working memory if they share an arena.

    That arena outlives its sessions, so their owner must shrink it when its work is done.
    """
    options = SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_mem_pattern = False
    # A spinning thread would take a core from another stage.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned_weights)))
    options.add_session_config_entry("session.use_env_allocators", str(int(shares_arena)))
    return InferenceSession(path, options, ["CPUExecutionProvider"])


def saturates(folder: Path) -> bool:
    """On x86 without VNNI, products with signed weights come out wrong. Unsigned ones are right, but slower."""
    (product,) = open_graph(folder / PROBE).run(None, {"rows": np.full((2, 64), 255, np.uint8)})
    return bool((product != 64 * 255 * 127).any())

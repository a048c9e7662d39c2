"""Microsoft's Visual C++ runtime, which CTranslate2, ONNX Runtime and eSpeak NG need and a new Windows lacks.

Qt's shiboken6 package carries a current copy, and `core/__init__.py` lets the engines find it.
"""

import ctypes
import sys

from core.errors import Code, DubroomError
from core.messages import tr

LIBRARIES = ("vcruntime140.dll", "vcruntime140_1.dll", "msvcp140.dll", "msvcp140_1.dll")


def check_visual_cpp() -> None:
    """Call this before an engine is imported, since the import's own error would pass for a damaged model."""
    for library in LIBRARIES if sys.platform == "win32" else ():
        try:
            ctypes.CDLL(library)
        except OSError:
            message = tr(
                "Microsoft's Visual C++ runtime can't be loaded ({library}). Install Dubroom again, or install the "
                "latest Visual C++ Redistributable for x64 from Microsoft.",
                library=library,
            )
            raise DubroomError(Code.WORKER_CRASHED, message) from None

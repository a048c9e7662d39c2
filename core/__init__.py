"""Everything that Dubroom does, with no window and no protocol. Keep this file light: the MCP proxy loads it."""

import os
import sys

__version__ = "0.1.0"

# Every process of Dubroom's, frozen or not, runs this file before it can import an engine's libraries.

# Otherwise importing ONNX Runtime saves a device id under the home folder and starts to send usage data to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Dubroom doesn't use Hugging Face's client, but Piper's optional Chinese voices do.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

if sys.platform == "win32":
    from importlib.util import find_spec

    # The engines need the Visual C++ runtime, which Windows may lack. This package of Qt's has it, and is not imported.
    for _folder in getattr(find_spec("shiboken6"), "submodule_search_locations", ()):
        os.add_dll_directory(_folder)

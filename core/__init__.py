"""Everything that Dubroom does, with no window and no protocol. Keep this file light: the MCP proxy loads it."""

import os

__version__ = "0.1.0"

# Otherwise importing ONNX Runtime saves a device id under the home folder and starts to send usage data to Microsoft.
# Every process of Dubroom's, frozen or not, runs this file before it can import an engine.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

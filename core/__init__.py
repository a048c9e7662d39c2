"""Everything that Dubroom does, with no window and no protocol. Keep this file free of imports: the proxy loads it."""

__version__ = "0.1.0"

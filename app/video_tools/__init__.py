"""The dialog of the Tools menu, which trims, crops, converts and inspects any video."""

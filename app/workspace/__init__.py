"""One open project: its preview, timeline, table of lines and side panels."""

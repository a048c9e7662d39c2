"""Glossaries and scripts as CSV, TSV and XLSX files."""

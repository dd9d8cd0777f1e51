"""Importing other programs' conversations and memories, and exporting ours."""

from jiyi.formats.exporting import export
from jiyi.formats.importing import ImportStoppedError, import_file
from jiyi.formats.report import Report

__all__ = ["ImportStoppedError", "Report", "export", "import_file"]

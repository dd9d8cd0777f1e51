"""Importing other programs' conversations and memories, and exporting ours."""

from jiyi.formats.batches import Report
from jiyi.formats.exporting import export
from jiyi.formats.importing import ImportStoppedError, import_file

__all__ = ["ImportStoppedError", "Report", "export", "import_file"]

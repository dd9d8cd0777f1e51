"""Moving a user's memory in and out in bulk. The files' formats are the business of `jiyi.formats`."""

from jiyi.memory.transfer.arrivals import Arrivals, Noted, Said
from jiyi.memory.transfer.dumping import dump
from jiyi.memory.transfer.recovering import Recovery
from jiyi.memory.transfer.report import Reason, Report
from jiyi.memory.transfer.restoring import Restoration

__all__ = ["Arrivals", "Noted", "Reason", "Recovery", "Report", "Restoration", "Said", "dump"]

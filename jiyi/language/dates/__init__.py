"""Reading the days that a text speaks of, in Chinese and English."""

from jiyi.language.dates.reader import Period, periods, without_dates

__all__ = ["Period", "periods", "without_dates"]

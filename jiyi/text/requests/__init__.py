"""Reading what a request names, with no model: its clauses, numbers, days, sums of money and places.

Plans fill their templates with these, and the offline model its tool calls.
"""

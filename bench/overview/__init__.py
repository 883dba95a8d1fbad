"""The parts of suite_overview.py: rows.py is the table, and the rest is what its rows name."""

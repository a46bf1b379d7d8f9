"""Binary formats, whose rows are read a range at a time."""

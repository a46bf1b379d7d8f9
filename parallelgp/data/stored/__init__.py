"""Binary formats, whose rows are read a range at a time. Each has a module with `open_table`."""

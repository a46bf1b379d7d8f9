"""Files and frames to tables, and tables to the numbers that the search sees."""

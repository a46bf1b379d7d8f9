"""CSV and its relatives: lines -> records -> a header and a grid of cells -> columns."""

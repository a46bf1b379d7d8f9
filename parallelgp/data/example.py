"""The table that a run uses when it is given none."""

from pathlib import Path

EXAMPLE = Path(__file__).with_name("landsat.csv.gz")
CREDIT = "Statlog Landsat, by Ashwin Srinivasan (UCI Machine Learning Repository, CC BY 4.0)"

"""The primitive table and the expressions built from it."""

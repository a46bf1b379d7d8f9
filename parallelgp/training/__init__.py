"""From a table and settings to a model: the one path behind the command line and the estimators."""

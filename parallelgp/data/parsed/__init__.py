"""Formats that are parsed whole, by one rank."""

"""Errors, strict parameters, source positions, and files that are written whole."""

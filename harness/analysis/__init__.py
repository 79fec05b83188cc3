"""Holds results to each other, to expectations, to a baseline and to published numbers."""

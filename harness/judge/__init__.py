"""Holds results to something: each other, expectations, a baseline, or published numbers."""

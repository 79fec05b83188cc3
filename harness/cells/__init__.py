"""Trains a cell, ranks with it, and stores the result."""

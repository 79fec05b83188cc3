"""Reads a suite file, and turns it into a plan."""

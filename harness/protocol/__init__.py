"""Prepares data, splits it, and makes queries whose answers no model can reach."""

"""Turns a plan into cells, computes those that the cache lacks, and measures them."""

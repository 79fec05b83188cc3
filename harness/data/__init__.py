"""The read-only values that pass from one step of a run to the next."""

"""The read-only arrays that pass from stage to stage."""

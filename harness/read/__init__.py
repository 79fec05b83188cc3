"""Gets a dataset's files, and reads them."""

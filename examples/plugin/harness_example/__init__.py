"""Two models, as a third party would package them."""

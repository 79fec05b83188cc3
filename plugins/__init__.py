"""The models, datasets, metrics, steps and splits that come with harness."""

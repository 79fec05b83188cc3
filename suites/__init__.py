"""The suites that come with harness."""

"""Tests of the built scheduler on a real API server. `make e2e` runs them."""

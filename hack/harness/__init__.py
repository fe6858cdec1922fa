"""A real Kubernetes control plane on loopback, for the demo, the benchmarks and the tests."""

"""Times Ingot and its peers on a GPU. See docs/benchmarks.md."""

"""Speed of every feature, beside its peers. Run ``python -m benchmarks`` in the checkout."""

"""The default method: class scores are sparse weighted sums of shared, evolved terms."""

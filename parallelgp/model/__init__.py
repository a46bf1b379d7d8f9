"""The fitted model: prediction, storage and exports. It knows nothing of training."""

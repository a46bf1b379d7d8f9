"""Islands, migration, stopping and checkpoints. The engine knows no method."""

"""Small, readable classifiers found by island-model genetic programming."""

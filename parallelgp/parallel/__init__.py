"""Ranks, shard groups, threads and signals. Nothing else imports mpi4py."""

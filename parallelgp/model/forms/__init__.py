"""Classifiers that are read as rules. Each lowers to terms and scores, which compute it."""

"""HELPR, after Zmuda, Rizki and Tamburino: an evolved list of features that feeds perceptrons."""

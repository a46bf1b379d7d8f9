"""Classifying a scene, pixel by pixel, into a GeoTIFF map."""

"""GeoTIFF scenes, and their labelled pixels as a table. Only `opening` imports rasterio."""

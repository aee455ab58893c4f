"""The run directory: manifest, Arrow journal and Parquet."""

"""The run directory: a manifest, a copy of the inputs, and the replies in journals and Parquet files."""

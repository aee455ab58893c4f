"""The TOML spec, validated."""

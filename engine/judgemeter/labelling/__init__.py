"""Samples and their weights, and the blind page and sheet on which people label them."""

"""Sending requests to a model, many at a time, and storing each reply as it arrives."""

"""The `hf:` backend: a transformers model in this process."""

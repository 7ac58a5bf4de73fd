"""The `openai:` backend: OpenAI's chat completions, and every server that copies them."""

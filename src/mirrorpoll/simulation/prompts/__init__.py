"""The text that a model is sent: templates, languages and each question's words."""

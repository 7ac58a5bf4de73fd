"""Whether the model's shares match people's, question by question and group by group."""

"""The three shapes of a table of answers: wide, long and counts."""

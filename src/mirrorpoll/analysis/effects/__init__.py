"""Whether a researcher would find the same gaps between groups, and the same coefficients."""

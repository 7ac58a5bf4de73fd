"""What a simulator can be used for: totals, groups, relations and individuals."""

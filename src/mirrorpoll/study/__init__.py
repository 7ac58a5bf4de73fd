"""The front door: reading, simulating and evaluating, alone or as a study file."""

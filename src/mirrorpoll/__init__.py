"""Can this language model stand in for these people?"""

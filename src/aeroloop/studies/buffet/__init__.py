"""The buffet job: surface pressure on a moving wing."""

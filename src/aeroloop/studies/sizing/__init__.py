"""The sizing job: an optimizer, with the optimum solved for real."""

"""A surrogate that is made from derivatives or members' margins, and holds near one design."""

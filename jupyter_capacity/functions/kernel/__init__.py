"""The side of the check that runs where the function is defined."""

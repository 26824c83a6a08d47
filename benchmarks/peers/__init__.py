"""Other programs doing our jobs, written to be as fast as their users could make them."""

"""Ways of turning lines into section scores."""

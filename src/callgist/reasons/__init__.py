"""Groups calls by why people called, and names the groups."""

"""Who is like whom, and what those neighbours say about an item."""

"""One path for every file: source (bytes) → formats (a table) → roles or wide (rows) → load (Ratings)."""

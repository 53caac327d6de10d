"""Results as text and files. It knows tables, and nothing of how they were computed."""

"""The Reliability screen."""

"""The terminal: commands and screens. No arithmetic on ratings happens here."""

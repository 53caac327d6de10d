"""What the app remembers between runs. Commands and Python never read it."""

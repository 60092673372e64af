"""What scripts/bench runs. It starts in command.py."""

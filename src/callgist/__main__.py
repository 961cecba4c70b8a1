"""Runs the command as `python -m callgist`."""

from callgist.cli import main

main()

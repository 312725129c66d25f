"""The parts of bench/suite.py: a file for each suite, and what they share."""

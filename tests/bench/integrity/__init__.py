"""What the benchmarks of the integrity gates share: shortcuts.py, replay.py and suite_cost.py."""

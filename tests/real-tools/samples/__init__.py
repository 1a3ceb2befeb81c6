"""Small projects for capture_test_runs.py, and the commands to run in each."""

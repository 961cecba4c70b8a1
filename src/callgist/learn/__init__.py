"""Training on a team's calls, calibration and evaluation."""

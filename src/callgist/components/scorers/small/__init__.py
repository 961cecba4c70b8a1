"""The small network behind `--method fast`."""

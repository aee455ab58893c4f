"""What makes a judge the same judge: its hashes, its wording and its calibration record."""

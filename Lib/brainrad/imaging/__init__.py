"""Read, orient, align and check volumes and masks."""

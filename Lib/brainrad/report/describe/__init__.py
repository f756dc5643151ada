"""The parts of a report that every study shares. Each turns numbers into `Findings`."""

"""The values and errors that every other folder shares."""

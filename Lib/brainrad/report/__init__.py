"""HTML reports and the files of a run."""

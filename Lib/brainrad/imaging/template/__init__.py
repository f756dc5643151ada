"""A head template with its compartments, and how it is fitted to a scan."""

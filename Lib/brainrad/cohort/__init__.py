"""Find cases, read tables and extract many patients."""

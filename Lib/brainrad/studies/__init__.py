"""One definition a paper, and the shipped model."""

"""The `brainrad` command, which is also the worker that Slicer starts."""

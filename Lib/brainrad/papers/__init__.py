"""Each paper's own tables and figures: a package with `analyze(run, model, *, out, progress) -> Findings`."""

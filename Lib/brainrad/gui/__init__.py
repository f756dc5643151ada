"""The panel that the three modules share. The only Qt."""

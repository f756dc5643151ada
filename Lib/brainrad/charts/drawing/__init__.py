"""How each kind of chart is drawn on matplotlib Axes. Use it through charts.draw."""

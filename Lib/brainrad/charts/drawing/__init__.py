"""How each kind of chart is laid out for matplotlib. Use it through charts.draw."""

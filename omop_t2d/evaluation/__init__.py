"""How well models predict: metrics, intervals, curves and the baselines of Zhang's Table 1."""

"""The player: a fit's half-steps as panels that move together."""
